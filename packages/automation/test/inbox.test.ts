import { expect, test, vi } from "vitest";
import { force } from "../../../test/support/team.ts";
import { automationDevice, automationTeam } from "../../runner/test/automation-team.ts";
import { ProjectView } from "../../sdk/src/index.ts";

test("a removed device's item comes first", async () => {
  let ahead = 0;
  const services = { now: () => Date.now() + ahead };
  const { alice } = await automationTeam({ alice: "owner" }, { services });
  const laptop = await automationDevice(alice, "laptop", services);
  await alice.client.tasks.create({ title: "Older" });
  await alice.client.tasks.submit("1");
  await laptop.client.memory.edit({ text: "Its line" });
  ahead = 60_000;
  await alice.client.devices.remove("laptop");

  expect(await alice.client.inbox({ limit: 1 })).toMatchObject({ items: [{ kind: "removed_device" }], total: 2 });
});

test("a removed device's free tasks are judged once, and again when they change", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const laptop = await automationDevice(alice, "laptop");
  const ids = [];
  for (let n = 0; n < 30; n++) ids.push((await alice.client.tasks.create({ title: `Task ${n}` })).task_id);
  await laptop.client.tasks.edit(ids, { priority: "high" });
  const closed = await laptop.client.tasks.create({ title: "Its own" });
  await alice.client.tasks.cancel(closed.task_id);
  await alice.client.devices.remove("laptop");
  expect((await alice.client.inbox()).items).toEqual([]);

  const open = vi.spyOn(ProjectView.prototype, "open");
  await alice.client.inbox();
  expect(open.mock.calls.length).toBeLessThan(ids.length);
  open.mockRestore();

  await alice.client.tasks.reopen(closed.task_id);
  for (const _ of ["read from the log", "read from the saved index"])
    expect((await alice.client.inbox()).items).toMatchObject([{ kind: "removed_device", detail: closed.short_id }]);
});

test("a bare approval covers the permission that the inbox showed, and not one that replaced it", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const { task_id } = await alice.client.tasks.create({ title: "Work" });
  function asks(text, digit) {
    const question = { kind: "permission", text, hash: digit.repeat(64), subject: "", askedAt: 1, expiresAt: 4e9 };
    const value = { computer: alice.session.device.id, trigger: "sent", state: "waiting", question };
    return force(alice, [{ type: "record", kind: "run", id: `${task_id}-1`, value }]);
  }
  await asks("ls", "a");
  expect((await alice.client.inbox()).items).toMatchObject([{ detail: "ls" }]);
  await asks("rm -r .", "b");
  await expect(alice.client.runs.approve("1")).rejects.toMatchObject({ code: "VERSION_CONFLICT" });

  await alice.client.inbox();
  expect((await alice.client.runs.approve("1")).run.question).toBeNull();
});

test("a run that waits for approval is in the inbox, and not among what nobody will pick up", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const { task_id } = await alice.client.tasks.create({ title: "Work" });
  const approval = { hash: "a".repeat(64), pieces: [], revised: false };
  const value = { computer: alice.session.device.id, trigger: "sent", state: "needs_approval", approval };
  await force(alice, [{ type: "record", kind: "run", id: `${task_id}-1`, value }]);
  expect((await alice.client.inbox()).items).toMatchObject([{ kind: "run_approval" }]);
  expect((await alice.client.runner.status()).unattended).toEqual([]);

  await alice.client.runs.approve("1");
  expect((await alice.client.runner.status()).unattended).toMatchObject([{ task_id }]);
});
