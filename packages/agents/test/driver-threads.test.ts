import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { expect, test, vi } from "vitest";
import {
  describeAgent,
  describeEachAgent,
  heldReply,
  runInTerminal,
  startCodexDaemon,
} from "../../../test/support/agents/index.ts";
import { AppServer } from "../src/drivers/codex/app-server.ts";
import { Program } from "../src/drivers/program.ts";
import { collect, scratchDriver, UNKNOWN_THREAD } from "./driver-helpers.ts";

const transcripts = (home, id) =>
  readdirSync(home, { recursive: true })
    .filter((name) => name.endsWith(`${id}.jsonl`))
    .map((name) => readFileSync(join(home, name), "utf8"));

async function callInTerminal({ root, env }, agent, method, argument) {
  const file = join(root, "call.mjs");
  const input = fileURLToPath(new URL("./driver-call.ts", import.meta.url));
  await build({ input, platform: "node", logLevel: "silent", output: { file, codeSplitting: false } });
  return runInTerminal("node", [file, agent, method, JSON.stringify(argument)], { env, cwd: root });
}

const untilStatus = (driver, id, status) =>
  vi.waitFor(async () => expect((await driver.readStatus(id)).status).toBe(status), { timeout: 20_000, interval: 200 });

describeEachAgent("threads", (agent) => {
  test("a started thread verifies unchanged, and resumes in a terminal with no prompt", async () => {
    const scratch = await scratchDriver(agent);
    const { driver, folder, home, model } = scratch;
    model.script({ text: "An earlier answer." });
    const thread = await driver.startThread({ folder, prompt: "Say hello", title: "--First task" });
    expect(thread).toEqual({ id: expect.any(String), title: "--First task", folder });

    const stored = transcripts(home, thread.id);
    const requests = model.requests.length;
    expect(stored).toHaveLength(1);
    expect(await driver.readStatus(thread.id.toUpperCase())).toEqual({
      ...thread,
      status: agent === "codex" ? "unknown" : "closed",
    });
    expect(transcripts(home, thread.id)).toEqual(stored);
    await expect(driver.verifyThread(UNKNOWN_THREAD)).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
    expect(await driver.version()).toMatch(/^\d+\.\d+\.\d+$/);

    const terminal = await callInTerminal(scratch, agent, "resume", thread.id);
    await terminal.waitFor("An earlier answer.");
    await terminal.quit("returned");
    await terminal.waitFor("returned 0");
    expect(model.requests).toHaveLength(requests);
  });

  test("a person can take over a run whose agent was killed", async () => {
    const scratch = await scratchDriver(agent);
    const held = heldReply();
    scratch.model.script({ text: "Half way.", command: "true" }, held.step);
    const session = await scratch.run({ deniedPaths: [join(scratch.root, "state")] });
    const events = collect(session.turn("Work"));
    await held.reached;
    await vi.waitUntil(() => transcripts(scratch.home, session.threadId)[0]?.includes("Half way."), {
      timeout: 10_000,
    });
    process.kill(-session.pid, "SIGKILL");
    await events;
    // Its runner may have died with it, and closed nothing.

    const terminal = await callInTerminal(scratch, agent, "resume", session.threadId);
    await terminal.waitFor("Half way.");
    await terminal.quit("returned");
    await terminal.waitFor("returned 0");
  });

  test("opening on a prompt learns the thread while it works, and its status follows it", async () => {
    const scratch = await scratchDriver(agent);
    const { driver, folder, home, model, env, root } = scratch;
    if (agent === "codex") await startCodexDaemon(env);
    const held = heldReply();
    model.script(held.step);
    const prompt = "--help me with $(TASK-1)\nand more";
    const terminal = await callInTerminal(scratch, agent, "open", { folder, prompt });

    const id = await vi.waitFor(() => readFileSync(join(root, "thread"), "utf8"), { timeout: 30_000 });
    expect((await held.reached).raw).toContain(JSON.stringify(prompt).slice(1, -1));
    await untilStatus(driver, id, "working");
    held.release({ text: "Helped." });
    await untilStatus(driver, id, "idle");
    expect(transcripts(home, id)[0]).toContain("$(TASK-1)");
    await terminal.quit("returned");
    await terminal.waitFor(`returned {"exitStatus":0,"threadId":"${id}"}`);
  });
});

describeAgent("codex", "status", () => {
  test("is unknown for a thread that another process runs, with a daemon or a dead one's socket", async () => {
    const { driver, run, model, env, folder } = await scratchDriver("codex");
    const daemon = await startCodexDaemon(env);
    const held = heldReply();
    model.script(held.step);
    const session = await run();
    void collect(session.turn("Mend the login\nin detail"));
    await held.reached;

    const expected = { id: session.threadId, title: "Mend the login", folder, status: "unknown" };
    expect(await driver.readStatus(session.threadId)).toEqual(expected);
    await daemon.stop("SIGKILL");
    expect(await driver.readStatus(session.threadId)).toEqual(expected);
  });
});

describeAgent("codex", "a closed run", () => {
  test("leaves a thread that Codex resumes by itself", async () => {
    const { run, env } = await scratchDriver("codex");
    const session = await run();
    await collect(session.turn("Work"));
    await session.close();
    const server = await AppServer.connect(
      new Program({ name: "Codex", command: "codex" }, { env, timeoutMs: 30_000 }),
    );
    const resumed = server.call("thread/resume", { threadId: session.threadId }).finally(() => server.channel.close());
    expect(await resumed).toMatchObject({ sandbox: { type: "workspaceWrite", networkAccess: false } });
  });
});
