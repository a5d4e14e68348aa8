import { expect, test } from "vitest";
import { force } from "../../../test/support/team.ts";
import { importTasks } from "../src/import/import-tasks.ts";
import { bridged, said, team } from "./bridged.ts";
import { FakeLinear } from "./services/linear.ts";
import { beads } from "./support.ts";

/** As a run leaves a task once its hand-in has been sent back. */
async function leaveUnmerged(device) {
  const [{ task_id: task }] = await device.all();
  await force(device, [{ type: "edit", task, set: { merge: "unmerged" } }]);
}

test("no move of its card finishes a task with work that is not merged", async () => {
  const board = await bridged(new FakeLinear(), { approve: true });
  const { remote, sync, tasks } = board;
  const card = remote.add({ title: "One" });
  await sync();
  await leaveUnmerged(board);
  for (const [change, status] of [
    [tasks.claim, "in_progress"],
    [tasks.submit, "awaiting_approval"],
  ]) {
    await change("1");
    await sync();
    remote.edit(card, { status: "Done" });
    await sync();
    await sync();
    expect((await tasks.show("1")).status).toBe(status);
  }
  expect(said(card)).toContainEqual(expect.stringContaining("nothing was merged"));
  expect(card.status).toBe("In Review");
});

test("nor does a later import", async () => {
  const [board] = await team({ Owner: "owner" });
  const bring = (issue) =>
    importTasks(() => board.session.project(), beads({ id: "bd-1", title: "One", ...issue }), {});
  await bring({ status: "open" });
  await leaveUnmerged(board);
  await bring({ description: "More", status: "closed" });
  expect(await board.all()).toMatchObject([{ description: "More", status: "todo" }]);
});

test("nor does a write that was queued before the work was handed in", async () => {
  const [alice, bob] = await team({ Alice: "owner", Bob: "member" });
  await alice.tasks.create({ title: "One" });
  await bob.all();
  bob.network.online = false;
  await bob.tasks.done("1");
  await leaveUnmerged(alice);
  bob.network.online = true;
  expect(JSON.stringify(await bob.client.sync())).toContain("work that is not merged");
  expect(await alice.all()).toMatchObject([{ status: "todo" }]);
});
