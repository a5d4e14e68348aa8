import { expect, test } from "vitest";
import { force, testTeam } from "../../../test/support/team.ts";
import { automationDevice } from "../../runner/test/automation-team.ts";

/** Alice's first device has no runner, as in a browser. */
async function withComputers(...names) {
  const { alice } = await testTeam({ alice: "owner" });
  for (const name of names) {
    const computer = await automationDevice(alice, name);
    const value = { name, agents: [], folders: [] };
    await force(computer, [{ type: "record", kind: "computer", id: computer.session.device.id, value }]);
  }
  await alice.client.tasks.create({ title: "Work" });
  await alice.client.schedules.create({ title: "Chore", every: "daily", agent: "codex" });
  return alice.client;
}

test("a device with no runner sends work to its account's only computer", async () => {
  const client = await withComputers("desk");
  expect((await client.tasks.run("1")).run).toMatchObject({ state: "queued", computer: { name: "desk" } });
  const { occurrence } = await client.schedules.run("Chore");
  expect((await client.runs.show(occurrence.task_id)).run.computer.name).toBe("desk");
  expect((await client.runs.stop("1")).run.state).toBe("stopped");
});

test.each([[[]], [["desk", "laptop"]]])("with the computers %j it asks which one", async (names) => {
  const client = await withComputers(...names);
  const asks = { code: "USAGE", field: "on", next: { input: { on: null } } };
  await expect(client.tasks.run("1")).rejects.toMatchObject(asks);
  await expect(client.schedules.run("Chore")).rejects.toMatchObject(asks);
  for (const on of names.slice(1)) expect((await client.tasks.run("1", { on })).run.computer.name).toBe(on);
});

test("it adds a ready-made skill, and says what only a computer can do", async () => {
  const client = await withComputers();
  expect((await client.skills.add("fix-bug")).skill.needs_approval).toBe(false);
  await expect(client.skills.add("./mine")).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(client.tasks.split("1")).rejects.toMatchObject({ code: "NOT_CONFIGURED" });
  await client.tasks.submit("1");
  await expect(client.tasks.review("1", { retry: true })).rejects.toMatchObject({ code: "NOT_CONFIGURED" });
});
