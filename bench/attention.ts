import { openClient, openSession } from "../packages/host/src/index.ts";
import { WEB_PUSH } from "../packages/sdk/src/people/subscribers.ts";
import { sampleTasks } from "./corpus.ts";
import {
  against,
  type BenchOptions,
  EMPTY_NODE,
  type Env,
  milliseconds,
  newUserEnv,
  openmates,
  printTable,
  race,
  serveRelay,
} from "./harness.ts";
import { createIntents, writeIntents } from "./seed.ts";

const MEMBERS = 50;
const TASKS_TOUCHED = 15;
const LIMIT = 3;
const WEEK_MS = 7 * 86_400_000;
const COMMANDS = ["inbox", "feed", "feed --since yesterday --by member-1", "tasks show 7"];
const COMMENT = "tasks activity add 100 --message @member-2";
/** How many members have push on. */
const SUBSCRIBERS = [0, 5, 15];

/** One member's day: they give the owner work, name them, and comment on and edit the owner's tasks. Returns the members' tokens. */
async function workADay(env: Env, relay: { url: string; token: string }): Promise<string[]> {
  const owner = await openClient({ env });
  await owner.relay.use(relay.url, { token: relay.token });
  await owner.rename("Owner");
  const tokens: string[] = [];
  for (let member = 1; member < MEMBERS; member++)
    tokens.push((await owner.tokens.create({ name: `member-${member}`, role: "member" })).token);
  await owner.close();
  const member = await openClient({ env: { ...newUserEnv(), OPENMATES_TOKEN: tokens[0] } });
  for (const [index, { title, description }] of sampleTasks(TASKS_TOUCHED, 11).entries()) {
    const id = String(100 + index);
    await member.tasks.edit(id, index % 3 === 0 ? { assign: "Owner" } : { title });
    await member.tasks.activity.add(id, { message: index % 2 === 0 ? `@Owner ${description}` : description });
  }
  await member.close();
  return tokens;
}

/** Has writers work out whom to wake. The relay is given no subscription, so it sends nothing. */
async function turnPushOn(env: Env): Promise<void> {
  const session = await openSession({ env });
  await (await session.project()).land(async (view) => [WEB_PUSH.put(view.device, {})]);
  await session.close();
}

/** The inbox and a day's feed, in a shared project whose other tasks are a week old. */
export async function benchAttention({ sizes, runs }: BenchOptions): Promise<void> {
  const large = sizes.filter((size) => size >= 1000);
  const rows = COMMANDS.map((command) => [`\`${command}\``]);
  const comments = SUBSCRIBERS.map((members) => [`A comment, while ${members} members have push on`]);
  for (const size of large) {
    const [env, relay] = [newUserEnv(), await serveRelay()];
    await writeIntents(env, createIntents(sampleTasks(size)), undefined, () => Date.now() - WEEK_MS);
    const tokens = await workADay(env, relay);
    const devices = [env, ...tokens.map((token) => ({ ...newUserEnv(), OPENMATES_TOKEN: token }))];
    async function figure(command: string): Promise<string> {
      const [ms = 0, node = 0] = await race(runs, [() => openmates(env, ...command.split(" ")), () => EMPTY_NODE]);
      return `${milliseconds(ms)}, ${against(ms / node, LIMIT, "×")}`;
    }
    for (const [index, command] of COMMANDS.entries()) rows[index]?.push(await figure(command));
    for (const [index, members] of SUBSCRIBERS.entries()) {
      // Only a device itself can turn push on, and each must join first.
      for (const device of devices.slice(SUBSCRIBERS[index - 1] ?? 0, members)) await turnPushOn(device);
      comments[index]?.push(await figure(COMMENT));
    }
    await relay.stop();
  }
  printTable(
    `Attention, with ${MEMBERS} members over HTTP, in ms and times \`node -e 0\``,
    ["command", ...large.map(String)],
    [...rows, ...comments],
  );
}
