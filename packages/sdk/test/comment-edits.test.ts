import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { hostedTeam } from "../../../test/support/hosts.ts";
import { force, pair, testTeam } from "../../../test/support/team.ts";
import { backUp, restoreBackup } from "../src/account/backup.ts";
import { callOperation, sdkOperations } from "../src/index.ts";
import { watchTasks } from "../src/tasks/watch.ts";

const comments = async ({ client }, id = "1", options = {}) =>
  (await client.tasks.activity.list(id, options)).entries.filter(({ kind }) => kind !== "lifecycle_update");
const found = async ({ client }, text) => (await client.tasks.search(text)).tasks.map(({ match }) => match.snippet);
const failsWith = (call, code, message = /./) =>
  expect(call).rejects.toMatchObject({ code, message: expect.stringMatching(message) });

async function discussed(team, message = "First draft", more = {}) {
  const { tasks } = team.ann.client;
  const { task_id } = await tasks.create({ title: "Release" });
  const { entry_id: entry } = await tasks.activity.add("1", { message, ...more });
  const edit = (text, { client } = team.ann, options = {}) =>
    client.tasks.activity.edit("1", entry, { message: text, ...options });
  return { ...team, tasks, task_id, entry, edit };
}
const twoMembers = () => testTeam({ ann: "owner", bob: "member" });

/** How many sealed parts of comments the relay and each device still hold. */
async function partsHeld(...devices) {
  const project = await devices[0].session.project();
  const logs = [(await (await project.connect()).transport.pull(project.id, 0)).entries];
  for (const { session } of devices) logs.push(await (await session.project()).read(({ log }) => log.entriesAfter(0)));
  const isComment = ({ commit }) => Buffer.from(commit).includes('"comment.');
  return logs.map((entries) => entries.filter(isComment).flatMap(({ parts }) => parts.filter(Boolean)).length);
}

test("an edited comment is marked, keeps its place and files, reaches every reader, and is erased whole", async () => {
  const attach = { name: "log.txt", data: "contents" };
  const { ann, bob, tasks, entry, edit } = await discussed(await twoMembers(), "First draft", { attach });
  await tasks.activity.add("1", { message: "Later" });
  const [before] = await comments(bob);
  expect(await found(bob, "draft")).toEqual(["First draft"]);
  const watching = watchTasks(bob.session);
  await watching.ready;

  expect(await edit("First draft")).not.toHaveProperty("edited_at");
  await edit("Second go");
  for await (const event of watching) {
    expect(event).toMatchObject({ type: "comment_edited", entry: { entry_id: entry, message: "Second go" } });
    break;
  }
  await edit("Ask @bob");
  await edit("Ask @bob please");
  expect(await comments(bob)).toMatchObject([
    { ...before, message: "Ask @bob please", edited_at: expect.any(Number), mentions: [{}] },
    { message: "Later" },
  ]);
  expect([await found(bob, "draft"), await found(bob, "please")]).toEqual([[], ["Ask @bob please"]]);
  expect((await bob.client.inbox()).items).toMatchObject([{ kind: "mention", count: 1, detail: "Ask @bob please" }]);
  expect((await bob.client.feed()).items[0].events.at(-1).type).toBe("comment_edited");
  const file = await bob.client.tasks.attachments.get("1", "log.txt");
  expect(await new Response(ReadableStream.from(file.stream())).text()).toBe("contents");
  await failsWith(tasks.undo(), "INVALID_STATE", /Edit it again/);
  await failsWith(edit("Mine now", bob), "FORBIDDEN", /its author/);
  expect(await partsHeld(ann, bob)).toEqual([6, 6, 6]);
  await bob.client.verify();

  await tasks.activity.delete("1", entry);
  await failsWith(edit("Again"), "ENTRY_NOT_FOUND");
  expect(await partsHeld(ann, bob)).toEqual([1, 1, 1]);
  expect([await found(bob, "please"), (await bob.client.inbox()).items]).toMatchObject([[], []]);
  expect((await comments(bob))[0]).not.toHaveProperty("edited_at");
  await bob.client.verify();

  await tasks.activity.edit("1", (await comments(ann))[1].entry_id.slice(0, 8), { message: "Later still" });
  await tasks.delete("1", { confirm: true });
  expect(await partsHeld(ann, bob)).toEqual([0, 0, 0]);
  await bob.client.verify();
});

test("an agent edits its own comments, and never its user's, another thread's or imported words", async () => {
  const { ann, tasks, task_id, entry } = await discussed(await testTeam({ ann: "owner" }));
  const as = (caller, verb, input) =>
    callOperation(ann.session, sdkOperations[`tasks.activity.${verb}`], { id: "1", ...input }, { caller });
  const codex = { ai: "codex", thread: "one", certain: true };
  const shell = { ai: "codex", thread: "one" };
  for (const caller of [codex, shell]) await failsWith(as(caller, "edit", { entry, message: "Approved" }), "FORBIDDEN");

  const own = { entry: (await as(codex, "add", { message: "Teh tests pass" })).entry_id, message: "The tests pass" };
  for (const other of [{ thread: "two" }, { ai: "claude_code" }])
    await failsWith(as({ ...codex, ...other }, "edit", own), "FORBIDDEN");
  expect(await as(codex, "edit", own)).not.toHaveProperty("edited_by");
  expect(await tasks.activity.edit("1", own.entry, { message: "Most pass" })).toMatchObject({
    actor_identity: "codex",
    thread_id: "one",
    edited_by: "ann",
  });
  await failsWith(as(codex, "edit", own), "FORBIDDEN");

  await force(ann, [
    { type: "comment", task: task_id, comment: task_id, content: { message: "No", origin: "bridge" } },
  ]);
  await failsWith(tasks.activity.edit("1", task_id, { message: "Yes" }), "FORBIDDEN", /from elsewhere/);
  expect((await comments(ann)).map(({ editable }) => editable)).toEqual([true, true, undefined]);
});

test("queued edits merge by line, a clash keeps its text, and a queued deletion spares an edit that it never saw", async () => {
  const { ann, bob, edit } = await discussed(await twoMembers(), "a\nb\nc");
  const laptop = await pair(ann, "laptop");
  async function offline(device, work, meanwhile) {
    await device.client.sync();
    device.network.online = false;
    await work();
    await meanwhile();
    device.network.online = true;
    return (await device.client.sync()).projects[0].rejected;
  }
  const queue = async (text) => expect(await edit(text, laptop)).toMatchObject({ message: text, pending: true });
  expect(
    await offline(
      laptop,
      () => queue("A\nb\nc"),
      () => edit("a\nb\nC"),
    ),
  ).toEqual([]);
  expect(await comments(bob)).toMatchObject([{ message: "A\nb\nC", pending: false }]);
  expect(
    await offline(
      laptop,
      () => queue("mine\nb\nC"),
      () => edit("theirs\nb\nC"),
    ),
  ).toMatchObject([{ error: { code: "VERSION_CONFLICT" }, intents: [{ message: { to: "mine\nb\nC" } }] }]);
  await failsWith(edit("stale\nb\nC", ann, { messageBase: "A\nb\nC" }), "VERSION_CONFLICT");
  expect(
    await offline(
      bob,
      () => bob.client.tasks.delete("1"),
      () => edit("Keep this"),
    ),
  ).toHaveLength(1);
  expect(await comments(bob)).toMatchObject([{ message: "Keep this" }]);
});

test("a shared project at version 1 is told how to upgrade", async () => {
  const relay = Object.assign(await testRelay(), { rulesVersion: 1 });
  const { edit } = await discussed(await testTeam({ ann: "owner" }, { relay }));
  await expect(edit("New")).rejects.toMatchObject({
    code: "UPGRADE_REQUIRED",
    next: { operation: "projects.upgrade" },
  });
});

test("a move takes the newest text, also of an edit that lands while it copies", async () => {
  const { ann, tasks, edit } = await discussed(await testTeam({ ann: "owner" }));
  await ann.client.projects.create("site");
  const laptop = await pair(ann, "laptop");
  await edit("Second go");
  ann.network.alter = async (method, reply) => {
    if (method !== "push") return reply;
    ann.network.alter = (_, later) => later;
    await edit("Third go", laptop);
    return reply;
  };
  await tasks.move("1", { to: "site" });
  expect(await comments(ann, "1", { project: "site" })).toMatchObject([
    { message: "Third go", edited_at: expect.any(Number) },
  ]);
});

test("edits come back to a relay that lost them, and are sent again after a fork", async () => {
  const { ann, bob, host, edit } = await discussed(await hostedTeam({ ann: "owner", bob: "member" }));
  await edit("Second go");
  await bob.client.sync();
  await host.restore();
  await bob.client.sync({ repair: true });
  await ann.client.verify();

  const backup = await host.backup();
  for (const text of ["Third go", "Fourth go"]) await edit(text);
  await host.restore(backup);
  await bob.client.tasks.edit("1", { title: "Renamed" });
  expect((await ann.client.sync({ repair: true })).projects).toMatchObject([
    { repair: { forked: true }, rejected: [] },
  ]);
  expect(await comments(bob)).toMatchObject([{ message: "Fourth go" }]);
});

test("a backup holds the edits", async () => {
  const { ann, relay, edit } = await discussed(await testTeam({ ann: "owner" }));
  const { phrase } = await ann.client.recovery.create();
  await edit("Second go");
  const chunks = [];
  await backUp(ann.session, async (bytes) => {
    for await (const chunk of bytes) chunks.push(chunk);
  });
  const device = await testDevice(relay);
  await restoreBackup(device.session, phrase, chunks, { deviceName: "new" });
  expect(await comments(device)).toMatchObject([{ message: "Second go", edited_at: expect.any(Number) }]);
});

test("a criterion is reworded in its place, with its tick", async () => {
  const { tasks } = (await testTeam({ ann: "owner" })).ann.client;
  await tasks.create({ title: "Release", criteria: ["Tsets pass", "Docs"] });
  await tasks.criteria.check("1", 1);
  await failsWith(tasks.criteria.edit("1", 1, "Docs"), "ALREADY_EXISTS");
  await failsWith(tasks.criteria.edit("1", 3, "More"), "NOT_FOUND");
  await failsWith(tasks.criteria.edit("1", 2, "Tests pass", { ifText: "Tsets pass" }), "VERSION_CONFLICT");
  expect((await tasks.criteria.edit("1", 1, "Tests pass")).criteria).toEqual([
    { text: "Tests pass", done: true },
    { text: "Docs", done: false },
  ]);
});
