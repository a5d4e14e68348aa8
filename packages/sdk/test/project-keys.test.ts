import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { callOperation, sdkOperations } from "../../../test/support/sdk.ts";
import { force, said, testTeam } from "../../../test/support/team.ts";

const refusal = (code, text = "") => ({ code, message: expect.stringContaining(text) });
const withAlias = (task, alias) => [{ type: "edit", task: task.task_id, add: { aliases: [alias] } }];

test("a key changes how ids read for every member, and nothing that programs compare", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  expect(await ann.client.tasks.create({ title: "After TASK-2" })).not.toHaveProperty("display_id");
  await ann.client.tasks.create({ title: "Second", dependsOn: "1" });
  await expect(bob.client.projects.settings({ key: "BOB" })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect((await ann.client.projects.settings({ key: " web " })).settings.key).toBe("WEB");

  expect((await bob.client.tasks.list()).tasks).toMatchObject([
    { short_id: "TASK-1", display_id: "WEB-1", title: "After TASK-2" },
    { short_id: "TASK-2", display_id: "WEB-2", waiting_on: ["TASK-1"] },
  ]);
  for (const id of ["WEB-2", "web-2", "TASK-2", "2"]) expect((await bob.client.tasks.show(id)).title).toBe("Second");
  await expect(bob.client.tasks.unblock((await bob.client.tasks.start("WEB-1")).task_id)).rejects.toMatchObject({
    message: "WEB-1 is in_progress, not blocked.",
    next: { input: { id: "WEB-1" } },
  });
  // The rules word this one.
  const { task_id: task } = await bob.client.tasks.show("2");
  await expect(force(ann, [{ type: "restore", task }])).rejects.toThrow("WEB-2 is not in the trash.");
  await expect(bob.client.tasks.show("TASK-9")).rejects.toThrow('no task "TASK-9"');

  bob.network.online = false;
  expect(await bob.client.tasks.edit("WEB-2", { priority: "high" })).toMatchObject({
    display_id: "WEB-2",
    pending: true,
  });
  expect(await bob.client.tasks.create({ title: "Queued" })).not.toHaveProperty("display_id");
  await expect(bob.client.tasks.show("WEB-3")).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
});

test("ids with an earlier key keep working, and only a well-formed key counts", async () => {
  const device = await testDevice(await testRelay());
  const { tasks, projects } = device.client;
  await tasks.create({ title: "One" });
  for (const key of ["W", "1WEB", "WEB-1", "ÄPI", "ELEVENCHARS", ""])
    await expect(projects.settings({ key })).rejects.toMatchObject({ code: "USAGE", field: "key" });
  for (const key of ["WEB", "SITE", "WEB", "APP"]) await projects.settings({ key });
  expect((await projects.settings()).settings).toMatchObject({ key: "APP", former_keys: ["WEB", "SITE"] });
  expect((await tasks.show("SITE-1")).display_id).toBe("APP-1");
  expect((await projects.settings({ key: "none" })).settings).not.toHaveProperty("key");
  expect(await tasks.show("APP-1")).not.toHaveProperty("display_id");

  await force(device, [{ type: "record", kind: "settings", id: "project", value: { key: "\x1b[2J", former_keys: 7 } }]);
  expect(await tasks.show("1")).not.toHaveProperty("display_id");
  expect((await projects.list()).projects[0].keys).toEqual(["TASK"]);
});

test("an id that is also an imported one is ambiguous, unless both mean the same task", async () => {
  const device = await testDevice(await testRelay());
  const { tasks, projects } = device.client;
  await force(device, withAlias(await tasks.create({ title: "Same" }), "WEB-1"));
  await force(device, withAlias(await tasks.create({ title: "Other" }), "WEB-3"));
  await force(device, withAlias(await tasks.create({ title: "Far" }), "WEB-90"));
  await projects.settings({ key: "WEB" });
  expect(said(device)).toContain("WEB-3 now means two tasks");
  expect([(await tasks.show("WEB-1")).title, (await tasks.show("WEB-90")).title]).toEqual(["Same", "Far"]);
  await expect(tasks.done("WEB-3")).rejects.toMatchObject(refusal("AMBIGUOUS_ID", "TASK-2 ("));
  expect((await tasks.show("TASK-3")).title).toBe("Far");
});

test("another project's key finds it for reading only, and never for an agent's tool", async () => {
  const device = await testDevice(await testRelay());
  const { tasks, projects } = device.client;
  const own = await tasks.create({ title: "Own" });
  async function project(name, key) {
    await projects.create(name);
    await projects.settings({ project: name, key });
    await tasks.create({ project: name, title: name });
  }
  await project("api", "API");
  expect(await tasks.show("api-1")).toMatchObject({ title: "api", display_id: "API-1" });
  await expect(tasks.done("API-1")).rejects.toMatchObject({
    code: "TASK_NOT_FOUND",
    next: { input: { project: "api" } },
  });
  await expect(tasks.done(["1", "API-1"])).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
  expect([(await tasks.show("1")).status, (await tasks.show("API-1")).status]).toEqual(["todo", "todo"]);
  await expect(tasks.show("API-1", { project: "default" })).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
  const asTool = callOperation(
    device.session,
    sdkOperations["tasks.show"],
    { id: "API-1" },
    { caller: { ai: "codex", certain: true } },
  );
  await expect(asTool).rejects.toMatchObject(refusal("TASK_NOT_FOUND", "in this project"));
  expect((await tasks.done("API-1", { project: "api" })).status).toBe("done");

  await project("eng", "ENG");
  await force(device, withAlias(own, "ENG-1"));
  await expect(tasks.show("ENG-1")).rejects.toMatchObject(refusal("AMBIGUOUS_ID", "default, eng"));
  await project("copycat", "API");
  await expect(tasks.show("API-1")).rejects.toMatchObject(refusal("AMBIGUOUS_ID", "api, copycat"));
  await projects.settings({ key: "API" });
  expect((await tasks.done("API-1")).title).toBe("Own");
});
