import { expect, test } from "vitest";
import { processesIn, until } from "../../../test/support/runner.ts";
import { scriptedComputer } from "./scripted-computer.ts";

test("deleting a task stops its agent, and it comes back free, with its run and without starting another", async () => {
  const computer = await scriptedComputer();
  const { client, root, reaches } = computer;
  const agentLives = () => processesIn(root).some((line) => line.includes("sleep 604"));
  computer.does("1", "sleep 604");
  await computer.serve();
  await client.tasks.create({ title: "Work", autoClaim: true });
  await until(agentLives);

  await client.tasks.delete("1");
  await until(() => !agentLives());
  expect(await client.runs.clear({ confirm: true })).toEqual({ deleted: 0 });
  expect(await client.tasks.undelete("1")).toMatchObject({
    tasks: [{ status: "todo", claimed_by: null, assignee_type: "unassigned" }],
    warnings: [expect.stringContaining("stopped the work")],
  });
  // The runner passes the first task over on its way to this one.
  computer.does("2", "");
  await client.tasks.create({ title: "Next", autoClaim: true });
  await reaches("2", "succeeded");
  expect((await client.runs.list({ task: "1" })).runs).toMatchObject([{ state: "stopped" }]);
}, 60_000);
