import { glanceAtInbox } from "@openmates/browser/inbox";
import { type ErrorData, isPushOn, operation, type Session } from "@openmates/sdk";
import * as z from "zod/mini";

const shared = () => import("../shared/push.ts");

export interface PushStatus {
  on: boolean;
  publicKey: string;
  /** `wanted` is the user's choice, and `on` what the project's log says. */
  projects: { id: string; name: string; wanted: boolean; on: boolean; failure?: ErrorData }[];
}

async function statusOf(session: Session, failures: Record<string, ErrorData> = {}): Promise<PushStatus> {
  const { on, off, publicKey } = await (await shared()).changeSettings(session);
  const projects: PushStatus["projects"] = [];
  for (const project of await session.projects()) {
    const { id, name } = project;
    projects.push({ id, name, wanted: !off.includes(id), on: await isPushOn(project), failure: failures[id] });
  }
  return { on, publicKey, projects };
}

export const pushOperations = {
  "app.push.status": operation({
    description: "Say whether this browser is woken, and for which projects",
    run: (_, { session }) => statusOf(session),
  }),
  "app.push.set": operation({
    description: "Turn push on or off, for this browser or for one project, and bring the relays up to date",
    input: () => ({ on: z.optional(z.boolean()), only: z.optional(z.string()), endpoint: z.optional(z.string()) }),
    async run({ on, only, endpoint }, { session }): Promise<PushStatus> {
      const { applySettings, changeSettings, noteTold } = await shared();
      // What waits already is no news.
      if (on) await noteTold(session, (await glanceAtInbox(session, only)).items);
      if (on !== undefined)
        await changeSettings(session, ({ off }) =>
          only ? { off: [...off.filter((id) => id !== only), ...(on ? [] : [only])] } : { on },
        );
      return statusOf(session, await applySettings(session, endpoint));
    },
  }),
};
