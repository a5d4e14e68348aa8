import { expect, onTestFinished, test } from "vitest";
import { heldReply, runInTerminal, startModelServer } from "./support/agents/index.ts";
import { newUser, PROGRAM } from "./support/cli.ts";
import { filesUnder, placesHolding } from "./support/leaks.ts";
import { IS_WINDOWS } from "./support/needs.ts";

const KEY = "sk-test-0123456789abcdef";

async function configuredUser(api = "openai") {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const user = newUser();
  const flags = ["--url", model.url, "--model", "scripted", "--api", api, "--api-key-file", "-"];
  const printed = await user.text(["assistant", "configure", ...flags], { input: `\uFEFF${KEY}\r\n` });
  await user.text(["tasks", "create", "--title", "Prepare release", "--assign", "openmates"]);
  return { user, model, printed };
}

test.each(["openai", "anthropic"])(
  "start streams safely from an %s endpoint, and the key shows nowhere",
  async (api) => {
    const { user, model, printed } = await configuredUser(api);
    model.script({ status: 401, error: { message: `Bad key ${KEY}` } });
    model.script({ text: "Clear\x1b[2J it.", tool: "submit_task", input: { message: "Ready." } });

    const error = await user.error(["tasks", "start", "1"]);
    const { stdout, stderr } = await user.run(["tasks", "start", "1"]);

    expect(error).toMatchObject({ status: 1, code: "AGENT_FAILED" });
    expect(stdout).toMatch(/Clear␛\[2J it\.\n\nSubmitted TASK-1 for review: Ready\.\n.*awaiting.approval/s);
    expect(stderr).toBe("");
    expect(JSON.stringify(model.requests[1].headers)).toContain(KEY);
    const activity = await user.text(["tasks", "activity", "list", "1"]);
    expect(activity).toContain("HTTP 401");
    const shown = await user.text(["assistant", "show", "--json"]);
    const places = { printed, shown, activity, stdout, error: error.message, ...filesUnder(user.stateDir) };
    expect(placesHolding(KEY, places)).toEqual([]);
    expect(await user.error(["assistant", "configure", "--api-key", KEY])).toMatchObject({ status: 2 });
  },
);

test.skipIf(IS_WINDOWS)("Ctrl-C hands the task back, and with --json stdout is one value", async () => {
  const { user, model } = await configuredUser();
  const held = heldReply();
  model.script(held.step);
  const running = user.start(["tasks", "start", "1", "--json"]);
  await held.reached;

  const { status, stdout } = await running.stop("SIGINT");

  expect([status, JSON.parse(stdout).task.status]).toEqual([130, "todo"]);
});

test("chat takes one message from a pipe, and holds a conversation in a terminal", async () => {
  const { user, model } = await configuredUser();
  model.script({ text: "One task is open." }, { text: "Hello there." }, { status: 400 }, { text: "Still here." });
  expect(await user.json(["chat"], { input: "What is open?" })).toMatchObject({ reply: "One task is open." });

  const terminal = runInTerminal(process.execPath, [PROGRAM, "chat"], { env: user.env, cwd: user.cwd });
  for (const [shown, typed] of [
    ["Ctrl-D leaves", "Good morning\r"],
    ["Hello there.", "Second\r"],
    ["HTTP 400", "Third\r"],
    ["Still here. >", "\x04"],
  ]) {
    await terminal.waitFor(shown);
    terminal.type(typed);
  }

  expect(await terminal.exited).toBe(0);
  expect(model.requests.at(-1).raw).toMatch(/Good morning.*Hello there.*Third/s);
});

test.each([
  ["Ctrl-C", "\x03"],
  ["Ctrl-D", "\x04"],
])("%s at a prompt is no answer: it erases no key, and is not a fault", async (_, key) => {
  const { user } = await configuredUser();
  await user.text(["memory", "edit", "--text", "Be brief."]);
  for (const [prompt, ...args] of [
    ["API key", "assistant", "configure", "--api-key-file", "-"],
    ["[y/N]", "memory", "approve"],
  ]) {
    const terminal = runInTerminal(process.execPath, [PROGRAM, ...args], { env: user.env, cwd: user.cwd });
    await terminal.waitFor(prompt);
    terminal.type(key);
    expect(await terminal.exited).toBe(130);
    expect(terminal.output()).not.toContain("went wrong");
  }
  expect((await user.json(["assistant", "show"])).assistant.has_api_key).toBe(true);
});

test("a key that is typed is not echoed", async () => {
  const { user, model } = await configuredUser();
  const args = [PROGRAM, "assistant", "configure", "--api-key-file", "-"];
  const terminal = runInTerminal(process.execPath, args, { env: user.env, cwd: user.cwd });
  await terminal.waitFor("API key");
  terminal.type("typed-secret\r");

  expect(await terminal.exited).toBe(0);
  expect(terminal.output()).not.toContain("typed-secret");
  await user.text(["chat", "Hello"]);
  expect(model.requests[0].headers.authorization).toBe("Bearer typed-secret");
});

test("a kept conversation is sealed, and one whose model is silent fails after the time that was set", async () => {
  const { user, model } = await configuredUser();
  await user.text(["assistant", "configure", "--timeout", "1"]);
  model.script(heldReply().step);

  const { status, stdout, stderr } = await user.run(["chats", "send", "About the quince merger"]);

  expect([status, stdout]).toEqual([1, expect.stringContaining("The model has been silent for 1 second.")]);
  expect(stderr).toMatch(/said nothing for 1 second.*assistant configure --timeout/s);
  const { chats } = await user.json(["chats", "list"]);
  expect(await user.text(["chats", "show", chats[0].chat_id])).toMatch(/> About the quince merger.*gave up/s);
  expect(placesHolding("quince merger", filesUnder(user.stateDir))).toEqual([]);
});
