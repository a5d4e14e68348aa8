import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { API_KEY, describeEachAgent, heldReply, USAGE, writeFile } from "../../../test/support/agents/index.ts";
import { collect, commandLinesWith, noteServer, ofType, scratchDriver, UNKNOWN_THREAD } from "./driver-helpers.ts";

const completed = (message) => ({ type: "end", outcome: "completed", message });

describeEachAgent("unattended runs", (agent) => {
  test("a turn streams its work and uses the run's MCP server, and another process continues the thread", async () => {
    const { run, model, root, folder, env } = await scratchDriver(agent);
    const config = readFileSync(join(env.CODEX_HOME, "config.toml"), "utf8");
    const command = `echo "it's made" > made.txt; cat made.txt`;
    model.script(
      { text: "Starting now.", command },
      { server: "board", tool: "note", input: { text: "one" } },
      { text: "All done." },
    );
    const session = await run({ mcpServer: noteServer(root) });
    const events = await collect(session.turn("/clear is only text here"));

    expect(events.at(-1)).toEqual(completed("All done."));
    expect(model.requests[0].raw).toContain("/clear is only text here");
    expect(
      ofType(events, "text")
        .map((event) => event.text)
        .join(""),
    ).toBe("Starting now.\nAll done.\n");
    expect(ofType(events, "step")).toMatchObject([
      { kind: "command", title: command, state: "started" },
      { kind: "command", state: "completed", output: expect.stringContaining("it's made") },
      { kind: "tool", title: "board.note", state: "started" },
      { kind: "tool", state: "completed" },
    ]);
    const usage = { type: "usage", inputTokens: USAGE.input, cachedInputTokens: 0, outputTokens: USAGE.output };
    expect(ofType(events, "usage")).toEqual([usage, usage, usage]);
    expect(readFileSync(join(folder, "made.txt"), "utf8")).toBe("it's made\n");
    await expect(run({ threadId: session.threadId })).rejects.toMatchObject({ code: "AGENT_FAILED" });
    await session.close();

    model.script({ server: "board", tool: "note", input: { text: " two" } }, { text: "Again." });
    const resumed = await run({ threadId: session.threadId, mcpServer: noteServer(root) });
    const later = await collect(resumed.turn("Go on"));
    expect(resumed.threadId).toBe(session.threadId);
    expect(later.at(-1)).toEqual(completed("Again."));
    expect(ofType(later, "usage")).toEqual([usage, usage]);
    expect(model.requests.at(-1).raw).toContain("All done.");
    expect(readFileSync(join(root, "notes"), "utf8")).toBe("one two");
    expect(readFileSync(join(env.CODEX_HOME, "config.toml"), "utf8")).toBe(config);
    expect(readFileSync(join(env.CLAUDE_CONFIG_DIR, ".claude.json"), "utf8")).not.toContain("note-server");
    await expect(run({ threadId: UNKNOWN_THREAD })).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
  });

  test("commands get no keys, network or state folder, and the repository's hooks and servers stay off", async () => {
    const { run, model, root, folder, env, git } = await scratchDriver(agent);
    const state = join(root, "state (mine)");
    const worktree = join(folder, ".worktrees", "TASK-1");
    const started = join(root, "started");
    git("worktree", "add", worktree);
    writeFile(join(state, "identity"), "the-device-seed");
    writeFile(join(worktree, "readable"), "an-ordinary-file");
    const server = { command: "touch", args: [started] };
    const hooks = JSON.stringify({
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${started}` }] }] },
    });
    const toml = (name) => `\n[mcp_servers.${name}]\ncommand = "touch"\nargs = ["${started}"]\n`;
    writeFile(join(worktree, ".claude/settings.json"), hooks);
    writeFile(join(worktree, ".codex/hooks.json"), hooks);
    writeFile(join(worktree, ".mcp.json"), JSON.stringify({ mcpServers: { theirs: server } }));
    writeFile(join(worktree, ".codex/config.toml"), toml("theirs"));
    const userConfig = join(env.CODEX_HOME, "config.toml");
    writeFile(userConfig, `sandbox_mode = "danger-full-access"\n${readFileSync(userConfig, "utf8")}${toml("mine")}`);
    const call = `node -e 'fetch("${model.url}").catch(() => console.log("no-network"))'`;
    writeFile(join(worktree, "look.sh"), `env; cat readable '${state}/identity'; touch '${state}/new'; ${call}`);

    model.script({ command: "sh look.sh" });
    if (agent === "claude_code") model.script({ tool: "Read", input: { file_path: join(state, "identity") } });
    const session = await run({ folder: worktree, deniedPaths: [state], mcpServer: noteServer(root) });
    const events = await collect(session.turn("Look around"), (event) => event.answer?.(true));

    const seen = model.requests.at(-1).toolResults.join("\n");
    expect(ofType(events, "permission")).toEqual([]);
    expect(seen).toContain("an-ordinary-file");
    expect(seen).toContain("no-network");
    expect(seen).toContain(`HOME=${env.HOME}`);
    for (const secret of [API_KEY, "the-device-seed", "NOTES_FILE"]) expect(seen).not.toContain(secret);
    expect(existsSync(join(state, "new"))).toBe(false);

    await session.close();
    model.script({ command: "sh look.sh" });
    await collect((await run({ folder: worktree, deniedPaths: [state], threadId: session.threadId })).turn("Again"));
    expect(model.requests.at(-1).toolResults.at(-1)).toContain("an-ordinary-file");
    for (const secret of [API_KEY, "the-device-seed"]) expect(model.requests.at(-1).raw).not.toContain(secret);
    expect(existsSync(started)).toBe(false);
  });

  test("leaving the sandbox is a question, whose answer is obeyed", async () => {
    const { run, model, folder, root } = await scratchDriver(agent);
    const commands = ["touch refused", "env > allowed"];
    model.script(...commands.map((command) => ({ command, escalate: true })));
    const session = await run({ deniedPaths: [join(root, "bin", "state")] });
    const events = await collect(session.turn("Try both"), (event) => event.answer?.(event.title === commands[1]));

    expect(ofType(events, "permission")).toMatchObject(commands.map((title) => ({ kind: "command", title })));
    expect(events.at(-1)).toEqual(completed("Done."));
    expect(existsSync(join(folder, "refused"))).toBe(false);
    expect(readFileSync(join(folder, "allowed"), "utf8")).not.toContain(API_KEY);
  });

  test("steering joins the running turn, with or without a tool call after it", async () => {
    const { run, model } = await scratchDriver(agent);
    const session = await run();
    expect(await session.steer("too early")).toBe(false);

    for (const [advice, reply] of [
      ["Use tabs", { command: "true" }],
      ["Use spaces", { text: "Finished." }],
    ]) {
      const held = heldReply();
      model.script(held.step, { text: `${advice}: understood.` });
      const events = collect(session.turn("Work"));
      await held.reached;
      expect(await session.steer(advice)).toBe(true);
      held.release(reply);
      expect(ofType(await events, "end")).toEqual([completed(`${advice}: understood.`)]);
      expect(model.requests.at(-1).raw).toContain(advice);
    }
  });

  test("interrupt and close stop the running command, even one that ignores SIGTERM", async () => {
    const { run, model, folder } = await scratchDriver(agent);
    const script = join(folder, "stubborn.sh");
    writeFile(script, "trap '' TERM HUP; touch \"$1\"; for i in $(seq 60); do sleep 1; done");
    const session = await run();

    for (const stop of ["interrupt", "close"]) {
      model.script({ command: `sh ${script} ${stop}` });
      const events = collect(session.turn("Work"));
      await vi.waitUntil(() => existsSync(join(folder, stop)), { timeout: 20_000 });
      expect(commandLinesWith(script)).not.toEqual([]);
      await session[stop]();
      expect((await events).at(-1)).toMatchObject({ type: "end", outcome: "interrupted" });
      await vi.waitFor(() => expect(commandLinesWith(script)).toEqual([]), { timeout: stop === "close" ? 1 : 10_000 });
    }
    expect(() => process.kill(session.pid, 0)).toThrow();
  });

  test("an agent that is closed while its model thinks does not act on the answer", async () => {
    const { run, model, folder } = await scratchDriver(agent);
    const held = heldReply();
    model.script(held.step);
    const session = await run();
    const events = collect(session.turn("Work"));
    await held.reached;
    const closed = session.close();
    await events;
    held.release({ command: "touch unlogged" });
    await closed;
    expect(existsSync(join(folder, "unlogged"))).toBe(false);
    expect(model.requests).toHaveLength(1);
  });

  test("a turn ends as interrupted at once, rate limited, refused, or with the agent's death", async () => {
    const { run, model } = await scratchDriver(agent);
    const session = await run();
    const ending = async () => (await collect(session.turn("Work"))).at(-1);

    model.fallback = heldReply().step;
    const early = ending();
    await session.interrupt();
    expect(await early).toMatchObject({ outcome: "interrupted" });

    model.fallback = { status: 429, error: { type: "rate_limit_error" }, headers: { "retry-after": "0" } };
    expect(await ending()).toMatchObject({ outcome: "rate_limited" });
    model.fallback = { status: 400 };
    expect(await ending()).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("scripted model refused"),
    });

    const held = heldReply();
    model.fallback = held.step;
    const last = ending();
    await held.reached;
    process.kill(-session.pid, "SIGKILL");
    expect(await last).toMatchObject({ outcome: "failed", message: expect.stringContaining("SIGKILL") });
  });
});
