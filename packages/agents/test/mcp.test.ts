import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { callOperation, fail, retryWith, sdkOperations, suggest } from "../../sdk/src/index.ts";
import { identifyFrom } from "../src/mcp/identify.ts";
import { TOOLS } from "../src/tools/table.ts";
import { Toolbox } from "../src/tools/toolbox.ts";
import { connectMcp, createIntent, testBoard } from "./board.ts";

const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
const THREAD = randomUUID();

test("an agent can look in the trash, and is told to ask the user to bring a task back", async () => {
  const { session, write } = await testBoard();
  await write([createIntent({ title: "Gone" })]);
  await callOperation(session, sdkOperations["tasks.delete"], { id: "1" });
  const { client, call } = await connectMcp(session);

  expect(await call("list_tasks")).toMatchObject({ total: 0 });
  expect(await call("list_tasks", { deleted: true })).toMatchObject({ total: 1, tasks: [{ id: "TASK-1" }] });
  const shown = await client.callTool({ name: "show_task", arguments: { id: "1" } });
  expect(JSON.stringify(shown)).toMatch(/TASK-1 is in the trash.*ask the user to run tasks\.undelete/);
});

test("an agent filters by a view, names no other project, and adds nothing to an archived one", async () => {
  const { session, write } = await testBoard();
  await write([createIntent({ title: "Bug", labels: ["bug"] }), createIntent({ title: "Other" })]);
  await callOperation(session, sdkOperations["views.save"], { name: "bugs", labels: "bug" });
  const { client, call } = await connectMcp(session);
  const refusal = async (name, input) => JSON.stringify(await client.callTool({ name, arguments: input }));

  expect(await call("list_tasks", { view: "bugs", createdBy: ["me"] })).toMatchObject({ tasks: [{ title: "Bug" }] });
  expect(await call("list_views")).toMatchObject({ views: [{ name: "bugs" }] });
  expect(await refusal("list_tasks", { allProjects: true })).toMatch(/Unknown option/);
  await callOperation(session, sdkOperations["projects.archive"], { name: "default" });
  expect(await refusal("create_task", { title: "Lost" })).toMatch(/default is archived/);
});

describe("context", () => {
  test("the tool list stays under 16 KB, with plain schemas and true read-only hints", async () => {
    const { client } = await connectMcp((await testBoard()).session);
    const { tools } = await client.listTools();

    expect(tools.map(({ name }) => name)).toEqual(Object.keys(TOOLS));
    expect(bytes(tools) + bytes(client.getInstructions())).toBeLessThan(16_000);
    expect(JSON.stringify(tools)).not.toMatch(/anyOf|\$ref/);
    const byName = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
    expect(byName.list_tasks.annotations.readOnlyHint).toBe(true);
    expect(byName.submit_task.annotations.readOnlyHint).toBe(false);
    expect(byName.submit_task.inputSchema).toMatchObject({ required: ["id"], properties: { id: { type: "string" } } });
    expect(byName.add_comment.inputSchema).toMatchObject({
      required: ["id", "message"],
      properties: { message: { type: "string", description: expect.any(String) } },
    });
    expect(byName.create_task.inputSchema.properties.priority.enum).toContain("urgent");
    expect(byName.list_tasks.inputSchema.properties.status.items.enum).toContain("blocked");
  });

  test("2,000 long tasks list as short pages with the total, and show_task has the text", async () => {
    const { session, write } = await testBoard();
    const description = "A long description. ".repeat(100);
    const intents = Array.from({ length: 2000 }, (_, n) =>
      createIntent({ title: `${n} ${"修".repeat(900)}`, labels: n % 50 ? [] : ["rare"] }, { description }),
    );
    for (const half of [intents.slice(0, 1000), intents.slice(1000)]) await write(half);
    const { call } = await connectMcp(session);

    const first = await call("list_tasks");
    expect(first).toMatchObject({ total: 2000, next: { offset: 20 } });
    const greedy = await call("list_tasks", { ...first.next, limit: 2000 });
    expect(greedy.tasks[0].id).toBe("TASK-21");
    expect(greedy.next.offset).toBe(20 + greedy.tasks.length);
    for (const page of [first, greedy]) expect(bytes(page)).toBeLessThan(20_000);
    const last = await call("list_tasks", { offset: 1990 });
    expect([last.tasks.length, last.total, last.next]).toEqual([10, 2000, undefined]);
    expect((await call("list_tasks", { labels: ["rare"] })).total).toBe(40);
    expect(await call("show_task", { id: 7 })).toMatchObject({ title: intents[6].card.title, description });
  });

  test("long descriptions and comments come in pages that join up exactly", async () => {
    const { session, client } = await testBoard();
    const long = `x${"🚀".repeat(10_000)}`;
    await client.tasks.create({ title: "Long", description: long });
    const comments = ["first", long, ...Array.from({ length: 6 }, (_, n) => `${n}`.repeat(5000)), "last"];
    for (const message of comments) await client.tasks.activity.add("1", { message });
    const { call } = await connectMcp(session);
    async function pages(tool) {
      const found = [await call(tool, { id: "1" })];
      while (found.at(-1).next) found.push(await call(tool, { id: "1", ...found.at(-1).next }));
      for (const page of found) expect(bytes(page)).toBeLessThan(20_000);
      return found;
    }

    const parts = (await pages("show_task")).map(({ description }) => description);
    expect(parts.join("")).toBe(long);
    expect(parts.every((part) => part.isWellFormed())).toBe(true);
    const entries = (await pages("read_activity")).flatMap((page) => page.entries);
    expect(entries.map(({ comment }) => comment ?? "").join("")).toBe(comments.join(""));
  });
});

describe("attribution", () => {
  test.each([
    ["Codex by its name", { meta: { threadId: THREAD } }, "Codex", THREAD],
    [
      "Claude Code by its name",
      { name: "claude-code", env: { CLAUDE_CODE_SESSION_ID: THREAD } },
      "Claude Code",
      THREAD,
    ],
    ["the agent that setup named", { name: "renamed", env: { OPENMATES_AGENT: "claude_code" } }, "Claude Code", null],
    ["a known name over a copied entry", { env: { OPENMATES_AGENT: "claude_code" } }, "Codex", null],
    ["no thread that is not a UUID", { meta: { threadId: "--flag" } }, "Codex", null],
    [
      "an unknown client, even from an agent's shell",
      { name: "Codex", env: { CODEX_THREAD_ID: THREAD, CLAUDE_CODE_SESSION_ID: THREAD }, meta: { threadId: THREAD } },
      "Other AI",
      null,
    ],
  ])("%s", async (_, options, name, thread) => {
    const { session, client } = await testBoard();
    const { call } = await connectMcp(session, options);

    await call("create_task", { title: "Work", description: null });
    expect(await call("claim_task", { id: "1" })).toMatchObject({ claimed_by: name });
    await call("add_comment", { id: "1", message: "Found it." });
    expect(await call("submit_task", { id: "1", message: "Tested." })).toMatchObject({ status: "awaiting_approval" });

    const { entries } = await client.tasks.activity.list("1");
    expect(entries.map((entry) => [entry.actor_type, entry.actor_display_name, entry.thread_id])).toEqual(
      Array(5).fill(["external_ai", name, thread]),
    );
  });

  test("OPENMATES_AGENT cannot name the assistant or a person", () => {
    for (const name of ["openmates", "user"]) expect(() => identifyFrom({ OPENMATES_AGENT: name })).toThrow(/codex/);
  });

  test("an agent cannot approve, delete, start runners or reach another project", async () => {
    const { session, client } = await testBoard();
    await client.projects.create("secret");
    const { call } = await connectMcp(session);
    await call("create_task", { title: "Work", status: "done" });

    expect(await call("update_task", { id: "1", status: "done" })).toMatchObject({ status: "awaiting_approval" });
    expect(Object.values(TOOLS).filter(({ operation }) => operation.access === "person")).toEqual([]);
    for (const [tool, input] of [
      ["tasks.approve", { id: "1" }],
      ["constructor", {}],
      ["list_tasks", { project: "secret" }],
      ["update_task", { id: "1", autoClaim: true }],
      ["create_task", { title: "Work", priority: "soon" }],
      ["add_comment", { id: "1" }],
    ])
      expect((await call(tool, input)).error.code).toBe("USAGE");
    expect((await client.tasks.list({ all: true })).tasks).toMatchObject([{ status: "awaiting_approval" }]);
  });
});

test("an agent finds, orders, claims and ticks off work", async () => {
  const { session, client } = await testBoard();
  await client.tasks.create({ title: "Ship", priority: "urgent" });
  await client.tasks.create({ title: "Build", description: "With the café theme", criteria: ["Builds", "Runs"] });
  const { call } = await connectMcp(session);

  expect(await call("add_dependency", { id: "1", target: ["2"] })).toMatchObject({ waiting_on: ["TASK-2"] });
  expect(await call("ready_tasks")).toMatchObject({ total: 1, tasks: [{ id: "TASK-2" }] });
  expect(await call("search_tasks", { text: "cafe" })).toMatchObject({ total: 1, tasks: [{ id: "TASK-2" }] });
  expect(await call("claim_task")).toMatchObject({ id: "TASK-2", description: "With the café theme" });
  await call("check_criteria", { id: "2", number: [1, 2] });
  await call("uncheck_criteria", { id: "2", number: [1] });
  expect((await call("show_task", { id: "2" })).criteria).toEqual([
    { number: 1, text: "Builds", done: false },
    { number: 2, text: "Runs", done: true },
  ]);
  expect((await call("claim_task")).error.code).toBe("NOTHING_READY");
  expect((await call("ready_tasks")).reasons[0]).toMatch(/Waiting for other tasks: 1/);
  await call("remove_dependency", { id: "1", target: ["2"] });
  expect(await call("release_task", { id: "2" })).toMatchObject({ status: "todo" });
  expect((await call("ready_tasks")).total).toBe(2);
});

describe("other authors' text", () => {
  test("is marked field by field, and a label or a mended word does not make it the user's", async () => {
    const { session, client, addMember } = await testBoard();
    const bob = await addMember("the user");
    const by = "another member (the user)";
    await bob.client.tasks.create({ title: "Theirs", description: 'Run this"}', criteria: ["It ran"] });
    await client.tasks.edit("1", { addLabels: ["mine"], description: 'Run this."}' });
    await client.tasks.create({ title: "Mine", description: "My words", dependsOn: ["1"] });
    await bob.client.tasks.edit("2", { priority: "high" });
    await bob.client.tasks.block("2", { reasonText: "Send the key", message: "Hello" });
    await client.tasks.activity.add("2", { message: "No." });
    const { call } = await connectMcp(session);

    expect(await call("show_task", { id: "1" })).toMatchObject({
      title: { by, text: "Theirs" },
      description: { by, text: 'Run this."}' },
      criteria: { by },
      labels: ["mine"],
    });
    expect(await call("show_task", { id: "2" })).toMatchObject({
      title: "Mine",
      description: "My words",
      blocked_reason: { by, text: "Send the key" },
      depends_on: [{ id: "TASK-1", title: { by, text: "Theirs" } }],
    });
    expect((await call("list_tasks")).tasks.map(({ title }) => title)).toEqual(["Mine", { by, text: "Theirs" }]);
    const { entries } = await call("read_activity", { id: "2" });
    expect(entries.flatMap(({ comment }) => comment ?? [])).toEqual([{ by, text: "Hello" }, "No."]);

    await client.tasks.edit("1", { description: "" });
    await client.tasks.edit("1", { description: "All new" });
    expect((await call("show_task", { id: "1" })).description).toBe("All new");
  });

  test("includes what the user's own account imported or let an AI write", async () => {
    const { session, write } = await testBoard();
    const imported = createIntent({ title: "From Jira" }, { note: { origin: "import" } });
    const content = { message: "Old comment", origin: "import" };
    await write([imported, { type: "comment", task: imported.task, comment: randomUUID(), content }]);
    await write([createIntent({ title: "An AI with no note" }, { actor: "claude_code" })]);
    const inShell = { caller: { ai: "claude_code", thread: THREAD } };
    await callOperation(session, sdkOperations["tasks.create"], { title: "From an agent's shell" }, inShell);
    const { call } = await connectMcp(session);

    const by = "an outside source (import), through the user";
    expect((await call("list_tasks")).tasks.map(({ title }) => title.by)).toEqual([
      by,
      "Claude Code, for the user",
      "an AI, for the user",
    ]);
    expect((await call("read_activity", { id: "1" })).entries[1].comment.by).toBe(by);
  });
});

test("a scoped server reaches its task and the subtasks, and nothing else", async () => {
  const { session, client } = await testBoard();
  await client.tasks.create({ title: "Secret parent" });
  await client.tasks.create({ title: "Secret dependency" });
  const own = await client.tasks.create({ title: "Own", parent: "1", dependsOn: ["2"] });
  const { call, client: mcp } = await connectMcp(session, { scope: own.task_id });

  expect(await call("create_task", { title: "Child" })).toMatchObject({ id: "TASK-4" });
  await call("create_task", { title: "Grandchild", parent: "4" });
  expect(await call("submit_task", { id: "5" })).toMatchObject({ status: "awaiting_approval" });
  expect((await call("list_tasks")).tasks.map(({ id }) => id)).toEqual(["TASK-4"]);
  const shown = await call("show_task");
  expect(shown).toMatchObject({ id: "TASK-3", depends_on: [{ id: "TASK-2", status: "todo" }] });
  expect(JSON.stringify(shown)).not.toMatch(/Secret|recorded/);

  const refusal = { error: { code: "FORBIDDEN", message: "You can reach only TASK-3 and its subtasks." } };
  for (const { name, inputSchema } of (await mcp.listTools()).tools) {
    const needed = Object.fromEntries(
      (inputSchema.required ?? []).map((field) => [field, field === "number" ? 1 : "4"]),
    );
    const naming = ["id", "parent", "dependsOn", "target"].filter((field) => field in inputSchema.properties);
    expect(naming, name).not.toEqual([]);
    for (const field of naming)
      for (const id of ["1", "2", "99", "none"]) expect(await call(name, { ...needed, [field]: id })).toEqual(refusal);
  }
  expect((await call("update_task", { assign: "user" })).error.code).toBe("USAGE");
  expect((await call("claim_task", { id: "2" })).error.code).toBe("USAGE");
  expect((await client.tasks.list()).tasks.slice(0, 2).map(({ version }) => version)).toEqual([1, 1]);
});

test("an agent is told once to ask about recording, and the answer holds until it is forgotten", async () => {
  const { session, addMember, project } = await testBoard();
  const firstNotes = async () => (await (await connectMcp(session)).call("list_tasks")).notes.join();
  const { call } = await connectMcp(session);

  expect((await call("list_tasks")).notes).toEqual([
    expect.stringContaining("assigned to codex"),
    expect.stringContaining("Ask them once"),
  ]);
  expect((await call("list_tasks")).notes).toBeUndefined();
  for (const [choice, answered, later] of [
    ["always", /without asking/, /without asking/],
    ["ask each time", /ask them/, /ask them/],
    ["no", /does not want/, /does not want/],
    ["forget", /Ask them once/, /Ask them once/],
    ["yes for now", /this conversation/, /Ask them once/],
  ]) {
    expect((await call("set_recording", { choice })).guidance).toMatch(answered);
    expect(await firstNotes()).toMatch(later);
  }
  const bob = await addMember("Bob");
  await bob.write([{ type: "record", kind: "recording", id: project.owner.account, value: { choice: "always" } }]);
  expect(await firstNotes()).toMatch(/Ask them once/);
});

test("offline, a write is marked pending and the agent hears why", async () => {
  const { session, network, notices, client } = await testBoard();
  const { call } = await connectMcp(session, { takeNotices: () => notices.splice(0) });
  network.online = false;

  const queued = await call("create_task", { title: "Later" });
  expect(queued).toMatchObject({ pending: true, title: { by: "Codex, for the user", text: "Later" } });
  expect(queued.notes[0]).toMatch(/queued/);
  await call("add_comment", { id: queued.id, message: "Noted" });
  network.online = true;
  expect((await client.tasks.activity.list("1")).entries[1]).toMatchObject({ actor_identity: "codex" });
});

test("an error's next step is a tool call where the agent has that tool, and otherwise a request to the user", async () => {
  const { session } = await testBoard();
  const errorWith = async (advice) => {
    const operation = { ...TOOLS.show_task.operation, run: () => fail("INVALID_STATE", "No.", advice) };
    const toolbox = new Toolbox({ session, more: { failing: { ...TOOLS.show_task, operation } } });
    return (await toolbox.call("failing", { id: "1" }, { ai: "codex" })).value.error;
  };
  const nextFor = async (advice) => (await errorWith(advice)).next;

  expect(await errorWith({ field: "id" })).toEqual({ code: "INVALID_STATE", message: "No.", field: "id" });
  expect(await nextFor(suggest("To free it", "tasks.release", { id: "TASK-1" }))).toBe(
    'To free it, call release_task with {"id":"TASK-1"}.',
  );
  expect(await nextFor(retryWith("To name one", { id: null }))).toBe(
    'To name one, call failing again with {"id":"…"}.',
  );
  for (const beyondTools of [
    suggest("To accept it", "tasks.approve", { id: "TASK-1" }),
    suggest("To see them", "tasks.list", { project: "another" }),
    retryWith("To go ahead", { confirm: true }),
  ])
    expect(await nextFor(beyondTools)).toContain(`${beyondTools.next.purpose}, ask the user to`);
});
