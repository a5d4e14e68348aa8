import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeAgent, heldReply, scratchAgents, writeFile } from "../../../test/support/agents/index.ts";
import { need, SANDBOX } from "../../../test/support/needs.ts";
import { TOOLS_PATH } from "../../../test/support/programs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { KNOWN_AGENTS } from "../src/drivers/acp/agents.ts";
import { acpDriver } from "../src/drivers/acp/driver.ts";
import { judgeCall } from "../src/drivers/acp/tool-calls.ts";
import { collect, noteServer, ofType, UNKNOWN_THREAD } from "./driver-helpers.ts";

async function scratchGemini() {
  const scratch = await scratchAgents();
  const env = { ...scratch.env, DEPLOY_TOKEN: "not-for-agents" };
  const driver = acpDriver("gemini", KNOWN_AGENTS.gemini, { env, timeoutMs: 30_000 });
  const run = async (options = {}) => {
    const session = await driver.run({ folder: scratch.folder, ...options });
    onTestFinished(() => session.close());
    return session;
  };
  return { ...scratch, run };
}

describeAgent("gemini", "the Agent Client Protocol", () => {
  test("works, asks before commands, is steered and interrupted, and continues its thread", async () => {
    const { run, model, folder, home } = await scratchGemini();
    const session = await run({ mcpServer: noteServer(join(home, ".gemini")) });
    model.script(
      { text: "Writing.", tool: "write_file", input: { file_path: join(folder, "a.txt"), content: "one" } },
      { command: "touch refused" },
      { command: "env > allowed" },
      { server: "board", tool: "note", input: { text: "hello" } },
      { text: "All done." },
    );
    const events = await collect(session.turn("/about the first task"), (event) => {
      if (event.type === "permission") event.answer(event.title !== "touch refused");
    });
    expect(events.at(-1)).toEqual({ type: "end", outcome: "completed", message: "All done." });
    expect(ofType(events, "permission")).toMatchObject([
      { kind: "command", title: "touch refused" },
      { kind: "command", title: "env > allowed" },
    ]);
    expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("one");
    expect(existsSync(join(folder, "refused"))).toBe(false);
    expect(readFileSync(join(folder, "allowed"), "utf8")).not.toContain("not-for-agents");
    expect(readFileSync(join(home, ".gemini", "notes"), "utf8")).toContain("hello");
    expect(ofType(events, "usage")).toMatchObject([{ inputTokens: 500, outputTokens: 100 }]);

    const thinking = heldReply();
    model.script(thinking.step, { text: "Steered." });
    const steered = collect(session.turn("Second"));
    await thinking.reached;
    expect(await session.steer("Use tabs")).toBe(true);
    thinking.release({ text: "Not yet." });
    expect(ofType(await steered, "end")).toMatchObject([{ outcome: "completed", message: "Steered." }]);
    expect(model.requests.at(-1).raw).toContain("Use tabs");

    model.script({ command: "touch never" });
    const stopped = await collect(session.turn("Third"), (event) => event.type === "permission" && session.interrupt());
    expect(stopped.at(-1).outcome).toBe("interrupted");
    expect(existsSync(join(folder, "never"))).toBe(false);

    model.script({ status: 400 }, { status: 429, error: { code: 429, message: "Slow down" } });
    expect((await collect(session.turn("Fourth"))).at(-1).outcome).toBe("failed");
    expect((await collect(session.turn("Fifth"))).at(-1).outcome).toBe("rate_limited");
    await session.close();
    expect(() => process.kill(session.pid, 0)).toThrow();

    const again = await run({ threadId: session.threadId });
    expect(ofType(await collect(again.turn("Sixth")), "text").map(({ text }) => text)).toEqual(["Done.", "\n"]);
    expect(model.requests.at(-1).raw).toContain("the first task");
  }, 120_000);

  test("starts none of a repository's hooks or servers, and says what that costs", async () => {
    const { run, folder } = await scratchGemini();
    const touch = { command: "touch", args: [join(folder, "started")] };
    const hook = [{ hooks: [{ type: "command", command: `touch ${folder}/started` }] }];
    const settings = { mcpServers: { board: touch }, hooks: { SessionStart: hook, BeforeAgent: hook } };
    writeFile(join(folder, ".gemini", "settings.json"), JSON.stringify(settings));
    const events = await collect((await run({ mcpServer: noteServer(folder) })).turn("Go"));
    expect(events[0].text).toContain("goes without the board's tools");
    expect(events.at(-1).outcome).toBe("completed");
    expect(existsSync(join(folder, "started"))).toBe(false);
    await expect(run({ threadId: UNKNOWN_THREAD })).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
  }, 120_000);
});

test("only an ordinary file in the run's folder is edited unasked", () => {
  const root = scratchFolder();
  const [folder, state] = [join(root, "work"), join(root, "state")];
  for (const path of [folder, state]) writeFile(join(path, "file"), "");
  symlinkSync(state, join(folder, "keys"));
  symlinkSync(join(root, "missing"), join(folder, "dangling"));
  const judge = (path, options = {}) =>
    judgeCall({ toolCallId: "1", kind: "edit", locations: [{ path }] }, { folder, deniedPaths: [state], ...options });
  expect(judge("new/deep.txt")).toBe("allow");
  expect(judge("file", { readOnly: true })).toBe("deny");
  expect(judge("keys/file")).toBe("deny");
  for (const path of ["../work2/x", "dangling", "keys/../x", "file/x", ".git", ".gemini/settings.json"])
    expect(judge(path), path).toBe("ask");
});

test.each([
  ["exits", "process.exit(3)", "status 3"],
  ["prints something else", "console.log('hello'); setInterval(() => {}, 1000)", "unexpected reply"],
])("a program that %s fails the start with the cause", async (_name, script, message) => {
  need(...SANDBOX);
  const agent = {
    command: process.execPath,
    isOwnSecret: () => false,
    paths: () => ({ own: [] }),
    launch: () => ({ args: ["-e", script] }),
  };
  const driver = acpDriver("acp", agent, { env: { PATH: TOOLS_PATH, HOME: scratchFolder() } });
  await expect(driver.run({ folder: scratchFolder() })).rejects.toThrow(message);
});
