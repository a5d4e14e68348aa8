import { expect, test, vi } from "vitest";
import { force } from "../../../test/support/team.ts";
import { RunIndex } from "../../automation/src/records/run-index.ts";
import { Replica } from "../../sdk/src/replica/replica.ts";
import { readConfig } from "../src/config/config.ts";
import { findDueWork } from "../src/scheduler/due-work.ts";
import { automationTeam } from "./automation-team.ts";

/** How many sealed parts `call` opens the second time, on a device with `count` old runs and a new one. */
async function partsOpened(count, call) {
  let ahead = 0;
  const { alice } = await automationTeam({ alice: "owner" }, { services: { now: () => Date.now() + ahead } });
  const { client, session } = alice;
  const value = { computer: session.device.id, trigger: "sent", state: "succeeded", startedAt: 1 };
  const addRuns = async (runs) => {
    const { task_id } = await client.tasks.create({ title: "Often" });
    await force(
      alice,
      Array.from({ length: runs }, (_, n) => ({ type: "record", kind: "run", id: `${task_id}-${n + 1}`, value })),
    );
  };
  for (let task = 0; task < 12; task++) await addRuns(count / 12);
  ahead = 3 * 86_400_000;
  await addRuns(1);
  await call(alice);
  const open = vi.spyOn(Replica.prototype, "open");
  await call(alice);
  const opened = open.mock.calls.length;
  open.mockRestore();
  return opened;
}

test.each(
  Object.entries({
    "runs list": ({ client }) => client.runs.list({ limit: 1 }),
    "runs show": ({ client }) => client.runs.show("1"),
    "a day's insight": async ({ client }) => expect((await client.runs.insight({ days: 1 })).total.runs).toBe(1),
    inbox: async ({ client }) => expect((await client.inbox()).errors).toEqual([]),
    "runner status": ({ client }) => client.runner.status(),
    async "the runner's look"({ session }) {
      const config = await readConfig(await session.project());
      await RunIndex.use(config.project, false, (view, index) => findDueWork(view, index, config));
    },
  }),
)("%s reads no more with ten times the past runs", async (_name, call) => {
  expect(await partsOpened(120, call)).toBe(await partsOpened(12, call));
});
