import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { force } from "../../../test/support/team.ts";
import { HEARTBEAT_SLOT, readPresence } from "../../automation/src/computer/presence.ts";
import { spendTokens, tokensToday } from "../../automation/src/computer/spending.ts";
import { newestRun, newRunIntent, runIntent } from "../../automation/src/records/run.ts";
import { openSession } from "../../host/src/index.ts";
import { putSlot } from "../../sdk/src/index.ts";
import { markLost } from "../src/scheduler/dispatch-runs.ts";
import { automationTeam } from "./automation-team.ts";
import { toolComputer } from "./tool-computer.ts";

const DAY = 86_400;
const YEAR = 365 * DAY;

async function team() {
  const [clock, start] = [{ ahead: 0 }, Date.now()];
  const services = { now: () => start + clock.ahead * 1000 };
  return { clock, ...(await automationTeam({ alice: "owner", bob: "member" }, { services })) };
}

test("the day's tokens are not forgotten while the clock is wrong", async () => {
  const { clock, alice } = await team();
  await spendTokens(alice.session, 700);
  clock.ahead = YEAR;
  await spendTokens(alice.session, 5);
  await spendTokens(alice.session, 5);
  clock.ahead = 0;
  expect([await tokensToday(alice.session), await spendTokens(alice.session, 1)]).toEqual([700, 701]);
});

test("a heartbeat from the future is no sign of life", async () => {
  const { clock, alice, bob } = await team();
  clock.ahead = YEAR;
  await putSlot(await bob.session.project(), HEARTBEAT_SLOT, { serving: true, runs: {} });
  const isServing = async () => (await readPresence(await alice.session.project())).get(bob.session.device.id).serving;
  expect(await isServing()).toBe(true);
  clock.ahead = 0;
  expect(await isServing()).toBe(false);
});

test("a leap of the clock marks no other computer's run as lost, until it has stood for a day", async () => {
  const { clock, alice, bob } = await team();
  const { task_id } = await bob.client.tasks.create({ title: "Running" });
  const running = { computer: bob.session.device.id, trigger: "sent", state: "running", deadline: bob.session.now() };
  await (await bob.session.project()).land(async (view) => [await newRunIntent(view, task_id, running)]);
  const project = await alice.session.project();
  const run = await project.read((view) => newestRun(view, task_id));
  for (const [ahead, state] of [
    [YEAR, "running"],
    [YEAR + DAY, "lost"],
  ]) {
    clock.ahead = ahead;
    await markLost(project, run);
    expect((await alice.client.runs.show("1")).run.state).toBe(state);
  }
});

test("a leap times out no question, and a rate limit or a set-up from the future hides and holds nothing", async () => {
  const start = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: start, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { client, serve, reaches, env, folder, commit } = await toolComputer();
  commit(".gitignore", "*.log\n");
  await client.runner.configure({ setup: "echo set-up > notes.log" });
  await serve();
  await client.tasks.create({ title: "[ask] [write notes.log] [write work]", autoClaim: true });
  await reaches("1", "waiting");

  vi.setSystemTime(start + YEAR * 1000);
  await client.tasks.create({ title: "Shows that a pass was made", autoClaim: true });
  await reaches("2", "succeeded");
  expect((await client.runs.show("1")).run.state).toBe("waiting");

  const session = await openSession({ env, cwd: folder });
  onTestFinished(() => session.close());
  const { task_id } = await client.tasks.show("1");
  const run = await (await session.project()).read((view) => newestRun(view, task_id));
  await force({ session }, [runIntent(run, { limitedAt: session.now(), notBefore: session.now() + 60 })]);
  utimesSync(join(folder, ".git/worktrees/TASK-1/openmates-set-up"), new Date(), new Date());
  vi.setSystemTime(start + 60_000);
  await client.runs.answer("1", { message: "The answer is this." });
  await reaches("1", "succeeded");
  expect(JSON.stringify(await client.tasks.review("1"))).toContain(
    '"path":"notes.log","reason":"setup","changed":true',
  );
}, 60_000);
