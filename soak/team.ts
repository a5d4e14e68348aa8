import { type Env, newUserEnv } from "../bench/harness.ts";
import { openClient } from "../packages/host/src/index.ts";
import { SEEDED } from "./check.ts";

export interface Team {
  /** By name. Every fourth is a token, which cannot queue its writes. The rest are members, who can. */
  clients: Map<string, Env>;
  /** A token that has never synced. */
  newcomer: Env;
  /** The tasks that everyone comments on, and those that everyone labels. */
  shared: { comments: string[]; labels: string[] };
  verify(): Promise<unknown>;
}

export async function foundTeam(url: string, signupToken: string, size: number, labelled: number): Promise<Team> {
  const ownerEnv = newUserEnv();
  const owner = await openClient({ env: ownerEnv });
  const seed = async (count: number): Promise<string[]> => {
    const ids: string[] = [];
    while (ids.length < count) ids.push((await owner.tasks.create({ title: SEEDED, status: "backlog" })).task_id);
    return ids;
  };
  const shared = { comments: await seed(4), labels: await seed(labelled) };
  await owner.relay.use(url, { token: signupToken });
  const { project } = await owner.whoami();

  async function withToken(name: string): Promise<Env> {
    return { ...newUserEnv(), OPENMATES_TOKEN: (await owner.tokens.create({ name, role: "member" })).token };
  }
  async function invited(name: string): Promise<Env> {
    const env = { ...newUserEnv(), USER: name };
    const [member, { code }] = [await openClient({ env }), await owner.projects.invite()];
    await member.projects.join(code);
    await owner.projects.members();
    await member.projects.join(code);
    await member.close();
    return { ...env, OPENMATES_PROJECT: project.project_id };
  }
  const clients = new Map<string, Env>();
  for (let index = 0; index < size; index++) {
    clients.set(`c${index}`, await (index % 4 === 3 ? withToken : invited)(`c${index}`));
  }
  const newcomer = await withToken("newcomer");
  await owner.close();
  return {
    clients,
    newcomer,
    shared,
    async verify() {
      const auditor = await openClient({ env: ownerEnv });
      return auditor.verify().finally(() => auditor.close());
    },
  };
}
