import { describe, expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { fail } from "../src/index.ts";

const THREAD = "0198c0de-0000-7000-8000-000000000001";
const OTHER = "0198c0de-0000-7000-8000-000000000002";
const UNKNOWN = "0198c0de-0000-7000-8000-00000000dead";
const FIRST = { title: "First", assign: "codex", externalChat: `codex:${THREAD}`, asAssignee: true };
const NOT_ELIGIBLE = { code: "TASK_EXTERNAL_AI_NOT_ELIGIBLE" };

async function device() {
  const verifyThread = async (_ai, id) => (id === UNKNOWN ? fail("THREAD_NOT_FOUND", "No.") : { id, title: "Bridge" });
  const made = await testDevice(await testRelay(), { verifyThread });
  const inThread = (thread, ai = "codex") => {
    made.session.services.caller = thread && { ai, thread };
  };
  return { ...made, tasks: made.client.tasks, inThread };
}

describe("eligibility", () => {
  test("comes with the first task from a verified thread, for that agent alone", async () => {
    const { tasks } = await device();
    await expect(tasks.create({ title: "Early", assign: "external-ai" })).rejects.toMatchObject({
      ...NOT_ELIGIBLE,
      next: { operation: "setup", input: { agent: "codex", yes: true, firstTask: true } },
    });
    expect(await tasks.create(FIRST)).toMatchObject({
      short_id: "TASK-1",
      assignee_type: "external_ai",
      external_chat: { provider: "codex", id: THREAD, title: "Bridge" },
    });
    expect((await tasks.activity.list("1")).entries).toMatchObject([
      { actor_display_name: "Codex", account_name: "Tester", thread_id: THREAD },
    ]);
    expect(await tasks.create({ title: "Next", assign: "external-ai" })).toMatchObject({
      assignee_identity: "codex",
      status: "todo",
    });
    await expect(tasks.create({ title: "Other", assign: "claude-code" })).rejects.toMatchObject(NOT_ELIGIBLE);
  });

  test("takes the thread from the environment", async () => {
    const { tasks, inThread } = await device();
    inThread(THREAD, "claude_code");
    await expect(tasks.create({ title: "A", assign: "codex", asAssignee: true })).rejects.toMatchObject(NOT_ELIGIBLE);
    const task = await tasks.create({ title: "A", assign: "claude-code", asAssignee: true });
    expect(task.external_chat).toMatchObject({ provider: "claude_code", id: THREAD });
  });

  test("comes from nothing else", async () => {
    const { tasks, inThread } = await device();
    for (const change of [
      { asAssignee: false },
      { externalChat: undefined },
      { externalChat: `claude-code:${THREAD}` },
    ])
      await expect(tasks.create({ ...FIRST, ...change })).rejects.toMatchObject(NOT_ELIGIBLE);
    await expect(tasks.create({ ...FIRST, externalChat: `codex:${UNKNOWN}` })).rejects.toThrow("No.");
    await expect(tasks.create({ ...FIRST, parent: "9" })).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
    expect((await tasks.list()).tasks).toEqual([]);

    await tasks.create({ title: "Linked", assign: "openmates", externalChat: `codex:${THREAD}` });
    inThread(THREAD);
    await tasks.activity.add("1", { message: "Hello", asAssignee: true });
    await expect(tasks.edit("1", FIRST)).rejects.toMatchObject(NOT_ELIGIBLE);
    await expect(tasks.create({ title: "Still", assign: "codex" })).rejects.toMatchObject(NOT_ELIGIBLE);
  });

  test("follows the account into its other projects", async () => {
    const { tasks, client } = await device();
    await tasks.create(FIRST);
    for (const project of ["web", "api"]) await client.projects.create(project);
    expect((await tasks.create({ title: "A", assign: "codex", project: "web" })).assignee_name).toBe("Codex");
    await tasks.create({ title: "B", project: "api" });
    expect((await tasks.edit("1", { assign: "codex", project: "api" })).assignee_name).toBe("Codex");
  });
});

test.each([THREAD, "codex:--last", `codex:${THREAD}\nx`, `gemini:${THREAD}`])(
  "%j is no external chat",
  async (chat) => {
    const { tasks } = await device();
    await expect(tasks.create({ title: "A", externalChat: chat })).rejects.toMatchObject({ code: "USAGE" });
  },
);

describe("review", () => {
  test("an AI submits, and a person rejects with a reason or approves", async () => {
    const { tasks } = await device();
    await tasks.create(FIRST);
    await expect(tasks.approve("1")).rejects.toMatchObject({ code: "INVALID_STATE" });
    expect((await tasks.done("1", { asAssignee: true })).status).toBe("awaiting_approval");
    await expect(tasks.approve("1", { asAssignee: true })).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(tasks.reject("1")).rejects.toMatchObject({ code: "USAGE" });
    expect((await tasks.reject("1", { message: "Add a test." })).status).toBe("in_progress");
    await tasks.submit("1", { message: "Added.", asAssignee: true });
    expect((await tasks.approve("1")).status).toBe("done");
    await expect(tasks.submit("1")).rejects.toMatchObject({ code: "INVALID_STATE" });
    const comments = (await tasks.activity.list("1")).entries.filter(({ message }) => message);
    expect(comments.map((entry) => `${entry.actor_display_name}: ${entry.message}`)).toEqual([
      "Tester: Add a test.",
      "Codex: Added.",
    ]);
  });

  test.each([
    ["is linked", (tasks) => tasks.edit("1", { externalChat: `codex:${THREAD}` })],
    ["claimed", (tasks) => tasks.claim("1")],
    ["claimed and released", (tasks) => tasks.claim("1").then(() => tasks.release("1"))],
    [
      "was disconnected",
      (tasks) =>
        tasks.edit("1", { externalChat: `codex:${THREAD}` }).then(() => tasks.edit("1", { externalChat: "none" })),
    ],
  ])("the thread that %s cannot finish or judge the work", async (_how, work) => {
    const { tasks, inThread } = await device();
    await tasks.create({ title: "Work" });
    inThread(THREAD);
    await work(tasks);
    expect((await tasks.done("1")).status).toBe("awaiting_approval");
    expect((await tasks.edit("1", { status: "done" })).status).toBe("awaiting_approval");
    await expect(tasks.approve("1")).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(tasks.reject("1", { message: "No" })).rejects.toMatchObject({ code: "FORBIDDEN" });
    inThread(OTHER);
    await expect(tasks.approve("1")).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await tasks.done("1")).status).toBe("awaiting_approval");
    inThread(undefined);
    expect((await tasks.approve("1")).status).toBe("done");
  });

  test("--as-assignee needs an AI assignee", async () => {
    const { tasks } = await device();
    await tasks.create({ title: "Mine", assign: "user" });
    const refused = { code: "FORBIDDEN" };
    await expect(tasks.activity.add("1", { message: "Hi", asAssignee: true })).rejects.toMatchObject(refused);
    await expect(tasks.edit("1", { title: "B", asAssignee: true })).rejects.toMatchObject(refused);
    await expect(tasks.submit("1", { asAssignee: true })).rejects.toMatchObject(refused);
  });
});

test("an agent's shell cannot turn review off", async () => {
  const { client, inThread } = await device();
  inThread(THREAD);
  await expect(client.projects.settings({ review: "off" })).rejects.toMatchObject({ code: "FORBIDDEN" });
  inThread(undefined);
  expect(await client.projects.settings({ review: "off" })).toMatchObject({ settings: { review: false } });
});
