import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { heldReply, startModelServer, USAGE } from "../../../test/support/agents/index.ts";
import { automationOperations } from "../../automation/src/index.ts";
import { callOperation, createClient, sdkOperations } from "../../sdk/src/index.ts";
import { assistantOperations } from "../src/assistant/operations.ts";
import { assistant } from "../src/assistant.ts";
import { testBoard } from "./board.ts";

const KEY = "sk-test-0123456789abcdef";

async function assistantBoard(settings) {
  const board = await testBoard();
  board.session.services.assistant = async () => assistant;
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const client = createClient(board.session, { ...sdkOperations, ...automationOperations, ...assistantOperations });
  if (settings) await client.assistant.configure({ url: model.url, model: "scripted", apiKey: KEY, ...settings });
  await client.tasks.create({ title: "Write the notes", description: "For 2.0", assign: "openmates" });
  const activity = async (id = "1") =>
    (await client.tasks.activity.list(id)).entries.map((entry) => [
      entry.actor_type,
      entry.message ?? entry.next_status,
    ]);
  return { ...board, model, client, activity };
}

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describe.each(["openai", "anthropic"])("on an %s endpoint", (api) => {
  test("start streams the work, which comments, adds a subtask and submits", async () => {
    const { client, model, activity } = await assistantBoard({ api });
    await client.tasks.create({ title: "Unrelated secret" });
    model.script(
      { text: "Let me split this.", tool: "create_task", input: { title: "List the changes" } },
      { tool: "show_task", input: { id: "2" } },
      { tool: "update_task", input: { title: "Renamed" } },
      { tool: "add_comment", input: { message: "Drafted." } },
      { tool: "submit_task", input: { message: "Here are the notes." } },
    );
    const pieces = [];

    const task = await client.tasks.start("1", { onText: (text) => pieces.push(text) });

    expect(task).toMatchObject({ status: "awaiting_approval", title: "Write the notes" });
    expect(pieces).toEqual(expect.arrayContaining(["Let ", "split ", "Created TASK-3: List the changes\n"]));
    expect((await activity()).slice(1)).toEqual([
      ["user", "in_progress"],
      ["openmates", "Drafted."],
      ["openmates", "Here are the notes."],
      ["openmates", "awaiting_approval"],
    ]);
    expect((await client.tasks.show("3")).parent_id).toBe(task.task_id);
    expect(model.requests).toHaveLength(5);
    const { raw, headers, toolResults } = model.requests.at(-1);
    expect(raw).toContain("For 2.0");
    expect(raw).not.toContain("Unrelated secret");
    expect(toolResults[1]).toContain("FORBIDDEN");
    expect(headers["x-api-key"] ?? headers.authorization).toBe(api === "openai" ? `Bearer ${KEY}` : KEY);
  });

  test("a question blocks the task, and the next start sees the answer", async () => {
    const { client, model, activity } = await assistantBoard({ api });
    model.script({ tool: "block_task", input: { reasonText: "Which tone?" } }, { text: "Formal notes." });

    expect(await client.tasks.start("1")).toMatchObject({ status: "blocked", blocked_reason: "Which tone?" });
    await client.tasks.activity.add("1", { message: "Keep it formal." });
    expect(await client.tasks.start("1")).toMatchObject({ status: "awaiting_approval" });
    expect(model.requests[1].raw).toContain("Keep it formal.");
    expect(await activity()).toContainEqual(["openmates", "Formal notes."]);
  });

  test.each([
    [{ maxSteps: 3 }, "3 steps", 3],
    [{ maxTokens: 2 * (USAGE.input + USAGE.output) }, "240 tokens", 2],
  ])("it stops at the budget %o and says so on the task", async (budget, named, requests) => {
    const { client, model } = await assistantBoard({ api, ...budget });
    model.fallback = { tool: "list_tasks" };

    expect(await client.tasks.start("1")).toMatchObject({
      status: "blocked",
      blocked_reason: expect.stringContaining(named),
    });
    expect(model.requests).toHaveLength(requests);
  });

  test.each([
    [{ status: 401, error: { message: `Bad key ${KEY}, or sk-te****cdef` } }, /HTTP 401.*Bad key \[key\], or \[key\]/],
    [{ status: 500, headers: { "retry-after-ms": "1" } }, /HTTP 500/],
    [{ text: "" }, /empty/],
  ])("a failed call is an error on the task: %j", async (reply, message) => {
    const { client, model, activity } = await assistantBoard({ api });
    model.fallback = reply;

    const error = await client.tasks.start("1").catch((thrown) => thrown);

    expect(error).toMatchObject({ code: "AGENT_FAILED", message: expect.stringMatching(message) });
    expect((await activity()).slice(-2)).toEqual([
      ["openmates", error.message],
      ["openmates", "failed"],
    ]);
  });

  test("a web page in place of an API is a failure, and a redirect is not followed", async () => {
    const { client, model } = await assistantBoard({ api });
    const page = await serve((_, response) => response.end("<html>Welcome</html>"));
    const redirect = await serve(({ url }, response) => response.writeHead(307, { location: model.url + url }).end());

    for (const url of [page, redirect]) {
      await client.assistant.configure({ url, api, apiKey: KEY });
      await expect(client.tasks.start("1")).rejects.toMatchObject({ code: "AGENT_FAILED" });
      expect((await client.tasks.show("1")).status).toBe("failed");
    }
    expect(model.requests).toEqual([]);
  });

  test("no key is taken from the environment", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]) vi.stubEnv(name, "from-the-environment");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { client, model } = await assistantBoard({ api, apiKey: "" });
    await client.tasks.start("1");
    expect(JSON.stringify(model.requests[0].headers)).not.toContain("from-the-environment");
  });

  test("chat creates and updates tasks, and remembers the conversation", async () => {
    const { client, model, activity } = await assistantBoard({ api });
    model.script(
      { tool: "create_task", input: { title: "Fix login" } },
      { text: "I made TASK-2." },
      { tool: "update_task", input: { id: "TASK-2", priority: "urgent" } },
      { text: "It is urgent." },
    );

    const first = await client.chat("Add a task for the login bug");
    const second = await client.chat("Make it urgent", { history: first.history });

    expect(second).toMatchObject({ reply: "It is urgent.", complete: true, steps: 2, tokens: 240 });
    expect(model.requests[2].raw).toMatch(/login bug.*I made TASK-2.*Make it urgent/s);
    expect(await client.tasks.show("2")).toMatchObject({ title: "Fix login", priority_level: "urgent" });
    expect(await activity("2")).toEqual([["openmates", "todo"]]);
  });
});

test("a reply that never ends is cut off at the token budget", async () => {
  const chunk = `data: ${JSON.stringify({ choices: [{ delta: { content: "again ".repeat(50) } }] })}\n\n`;
  const url = await serve((_, response) => {
    const timer = setInterval(() => response.write(chunk), 1);
    response.writeHead(200, { "content-type": "text/event-stream" }).on("close", () => clearInterval(timer));
  });
  const { client } = await assistantBoard({ url, maxTokens: 500 });
  expect((await client.tasks.start("1")).blocked_reason).toMatch(/500 tokens/);
});

test("a model that falls silent is called silent, then given up, and one that keeps talking is not", async () => {
  let words = 6;
  const chunk = `data: ${JSON.stringify({ choices: [{ delta: { content: "and " } }] })}\n\n`;
  const url = await serve((_, response) => {
    const timer = setInterval(() => words-- > 0 && response.write(chunk), 400);
    response.writeHead(200, { "content-type": "text/event-stream" }).on("close", () => clearInterval(timer));
  });
  const { client } = await assistantBoard({ url, timeout: 2 });
  let shown = "";

  await expect(client.tasks.start("1", { onText: (text) => (shown += text) })).rejects.toMatchObject({
    code: "AGENT_FAILED",
    message: "The assistant gave up: its model said nothing for 2 seconds.",
    next: { operation: "assistant.configure", input: { timeout: null } },
  });
  expect(shown.match(/and /g)).toHaveLength(6);
  expect(shown).toContain("The model has been silent for 1 second. Giving up at 2 seconds.");
  expect((await client.tasks.show("1")).status).toBe("failed");
  expect((await client.assistant.configure({ model: "other" })).assistant.timeout).toBe(2);
  await expect(client.assistant.configure({ timeout: 301 })).rejects.toMatchObject({ code: "USAGE" });
});

test("with no endpoint, start says how to set one and changes nothing", async () => {
  const { client } = await assistantBoard(null);
  await client.tasks.create({ title: "A person's" });
  const refusal = { code: "NOT_CONFIGURED", next: { operation: "assistant.configure", input: { url: null } } };

  await expect(client.tasks.start(["2", "1"])).rejects.toMatchObject(refusal);
  await expect(client.chat("Hello")).rejects.toMatchObject(refusal);
  expect((await client.tasks.list()).tasks.map(({ version }) => version)).toEqual([1, 1]);
  expect((await client.tasks.start("2")).status).toBe("in_progress");
});

test.each([
  [{}, { ai: "codex", certain: true }],
  [{}, { ai: "claude_code", thread: "0198c0de-0000-7000-8000-000000000000" }],
  [{ asAssignee: true }, undefined],
])("an agent's start only moves the task: %j %j", async (input, caller) => {
  const { session, model } = await assistantBoard({});
  const task = await callOperation(session, sdkOperations["tasks.start"], { id: "1", ...input }, { caller });
  expect([task.status, model.requests]).toEqual(["in_progress", []]);
});

test("stopping it returns its tasks to todo, and a person's cancel stands", async () => {
  const { client, model } = await assistantBoard({});
  await client.tasks.create({ title: "Next", assign: "openmates" });
  const [first, second] = [heldReply(), heldReply()];
  model.script(first.step, second.step);

  const controller = new AbortController();
  const stopped = client.tasks.start(["1", "2"], { signal: controller.signal });
  await first.reached;
  controller.abort();
  expect(await stopped).toMatchObject([{ status: "todo" }, { status: "todo" }]);

  const cancelled = client.tasks.start("1");
  await second.reached;
  await client.tasks.cancel("1");
  second.release({ tool: "block_task", input: { reasonText: "Too late" } });
  expect(await cancelled).toMatchObject({ status: "cancelled" });
  expect(model.requests).toHaveLength(2);
});

test("configure reads addresses as people type them, and keeps a key to its host", async () => {
  const { client, session } = await assistantBoard(null);
  const configure = async (input) => (await client.assistant.configure(input)).assistant;

  await expect(configure({ model: "m" })).rejects.toMatchObject({ code: "USAGE" });
  expect(await configure({ url: "https://api.anthropic.com", model: "m", apiKey: `${KEY}\r\n` })).toMatchObject({
    api: "anthropic",
    url: "https://api.anthropic.com/v1",
  });
  expect(await configure({ model: "other" })).toMatchObject({ api: "anthropic", has_api_key: true });
  expect(await configure({ url: "http://localhost:11434/v1/chat/completions/" })).toMatchObject({
    api: "openai",
    url: "http://localhost:11434/v1",
    has_api_key: false,
  });
  for (const url of [
    "localhost:11434",
    "http://models.example/v1",
    `https://a.example/?key=${KEY}`,
    "https://u:p@a.example",
  ])
    await expect(configure({ url })).rejects.toMatchObject({
      code: "USAGE",
      message: expect.not.stringContaining(KEY),
    });
  await expect(configure({ apiKey: "two words" })).rejects.toMatchObject({ code: "USAGE" });
  expect(await configure({ url: "http://models.example/v1", insecure: true })).toMatchObject({ model: "other" });

  const asAgent = { caller: { ai: "codex", certain: true } };
  await expect(callOperation(session, assistantOperations["assistant.configure"], {}, asAgent)).rejects.toThrow(
    /person/,
  );
  await client.assistant.remove();
  expect(await client.assistant.show()).toEqual({ assistant: null });
});

test("of starts that come at once, one runs the assistant, also after a rejection", async () => {
  const { client, model } = await assistantBoard({});
  for (const round of [1, 2]) {
    const reply = heldReply();
    model.script(reply.step);
    const starts = [1, 2, 3].map(() =>
      client.tasks.start("1").then(
        ({ status }) => status,
        ({ code }) => code,
      ),
    );
    await reply.reached;
    reply.release({ text: "The notes." });

    expect((await Promise.all(starts)).sort()).toEqual(["ALREADY_CLAIMED", "ALREADY_CLAIMED", "awaiting_approval"]);
    expect(model.requests).toHaveLength(round);
    await client.tasks.reject("1", { message: "Shorter." });
  }
});

test("another member sees the assistant at work while it renews its hold, and idle once that lapses", async () => {
  const { client, model, session, project, addMember } = await assistantBoard({});
  const bob = await addMember("Bob");
  bob.session.services.assistant = async () => assistant;
  const his = createClient(bob.session, { ...sdkOperations, ...automationOperations });
  const kinds = async () => (await his.inbox({ all: true })).items.map(({ kind }) => kind);
  const head = async () => (await project.catchUp()).head.seq;
  let ahead = 0;
  for (const own of [session, bob.session]) own.services.now = () => Date.now() + ahead * 1000;
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const reply = heldReply();
  model.script(reply.step);
  const started = client.tasks.start("1");
  await reply.reached;
  expect(await kinds()).not.toContain("assistant_idle");

  ahead = 400;
  expect(await kinds()).toContain("assistant_idle");
  const before = await head();
  vi.advanceTimersToNextTimer();
  await expect.poll(head, { timeout: 15_000 }).toBeGreaterThan(before);
  expect(await kinds()).not.toContain("assistant_idle");
  reply.release({ text: "The notes." });
  expect((await started).status).toBe("awaiting_approval");
});

test("release frees a task from a stuck run, whose late answer then changes nothing", async () => {
  const { client, model, activity } = await assistantBoard({});
  const [stuck, fresh] = [heldReply(), heldReply()];
  model.script(stuck.step, fresh.step);
  const first = client.tasks.start("1");
  await stuck.reached;
  await client.tasks.release("1");
  const second = client.tasks.start("1");
  await fresh.reached;

  stuck.release({ text: "Late." });
  expect(await first).toMatchObject({ status: "in_progress" });
  fresh.release({ text: "The notes." });
  expect(await second).toMatchObject({ status: "awaiting_approval" });
  expect(await activity()).not.toContainEqual(["openmates", "Late."]);
});
