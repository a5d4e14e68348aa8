import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { commandLinesWith, UNKNOWN_THREAD } from "../packages/agents/test/driver-helpers.ts";
import {
  AGENTS,
  describeAgent,
  describeEachAgent,
  heldReply,
  runInTerminal,
  scratchAgents,
  startCodexDaemon,
  writeFile,
} from "./support/agents/index.ts";
import { newUser, PROGRAM, start } from "./support/cli.ts";
import { IS_WINDOWS } from "./support/needs.ts";

async function userWith(agent) {
  const scratch = await scratchAgents();
  const user = newUser(scratch.env);
  const here = { cwd: scratch.folder };
  writeFile(join(scratch.bin, "openmates"), `#!/bin/sh\nexec "${process.execPath}" "${PROGRAM}" "$@"\n`, 0o755);
  return {
    ...scratch,
    env: user.env,
    stateDir: user.stateDir,
    flag: agent.replace("_", "-"),
    name: AGENTS[agent].name,
    run: (...args) => user.run(args, here),
    json: (...args) => user.json(args, here),
    error: (...args) => user.error(args, here),
    terminal: (...args) => runInTerminal("openmates", args, { env: user.env, ...here }),
  };
}

const transcripts = (home, id) =>
  readdirSync(home, { recursive: true })
    .filter((name) => name.endsWith(`${id}.jsonl`))
    .map((name) => readFileSync(join(home, name), "utf8"));

describeEachAgent("on the board", (agent) => {
  test("setup makes the account eligible, and its thread connects, reads and resumes with no prompt", async () => {
    const { json, error, terminal, model, home, folder, flag, name } = await userWith(agent);
    const instructions = join(folder, agent === "codex" ? "AGENTS.md" : "CLAUDE.md");
    expect((await error("tasks", "create", "Early", "--assign", flag)).code).toBe("TASK_EXTERNAL_AI_NOT_ELIGIBLE");
    expect(await json("setup", flag)).toMatchObject({ applied: false, link: { folder } });
    expect(existsSync(instructions)).toBe(false);

    model.script({ text: "An earlier answer." });
    const setup = terminal("setup", flag);
    for (const question of ["Make these changes?", "Create a first task"]) {
      await setup.waitFor(question);
      setup.type("y\n");
    }
    expect(await setup.exited).toBe(0);
    expect(await json("setup", flag, "--yes")).toMatchObject({ changes: [], link: null, eligible: true });
    expect((await json("doctor")).checks).toContainEqual(expect.objectContaining({ name, status: "ok" }));

    const { task: first } = await json("tasks", "show", "1");
    expect([first.status, (await json("inbox")).items]).toEqual(["done", []]);
    const thread = first.external_chat.id;
    const requests = model.requests.length;
    const stored = transcripts(home, thread);
    await json("tasks", "create", "Second", "--assign", flag);
    expect((await error("tasks", "connect", "2", "--thread", UNKNOWN_THREAD)).code).toBe("THREAD_NOT_FOUND");
    expect((await json("tasks", "connection", "2")).connection).toBeNull();
    const connected = await json("tasks", "connect", "2", "--thread", thread.toUpperCase());
    const status = agent === "codex" ? "unknown" : "closed";
    expect(connected.connection).toMatchObject({ provider: agent, id: thread, status });
    expect(await json("tasks", "connection", "2")).toEqual(connected);
    expect(transcripts(home, thread)).toEqual(stored);
    await json("tasks", "create", "Nobody's");
    expect((await json("tasks", "connect", "3", "--thread", thread)).connection.provider).toBe(agent);

    expect((await error("tasks", "resume", "2")).code).toBe("NO_TERMINAL");
    const resumed = terminal("tasks", "resume", "2");
    await resumed.waitFor("An earlier answer.");
    await resumed.quit();
    expect(model.requests).toHaveLength(requests);

    await json("setup", flag, "--remove", "--yes");
    expect(existsSync(instructions)).toBe(false);
  });

  test("work claims a task, opens the agent on it, links the thread, and offers to submit", async () => {
    const { json, error, terminal, model, env, flag, name } = await userWith(agent);
    if (agent === "codex") await startCodexDaemon(env);
    await json("tasks", "create", "Mend the lighthouse", "--description", "The lamp flickers.");
    expect((await error("tasks", "work", "1", "--agent", flag)).code).toBe("NO_TERMINAL");
    const held = heldReply();
    if (agent === "codex") model.script(({ raw }) => ({ command: `cat ${/\/[\w/-]+\/task\.md/.exec(raw)[0]}` }));
    model.script(held.step);

    const working = terminal("tasks", "work", "1", "--agent", flag);
    expect((await held.reached).raw).toContain("The lamp flickers.");
    expect(commandLinesWith("lighthouse")).toEqual([]);
    const untilStatus = (status) =>
      vi.waitFor(async () => expect((await json("tasks", "connection", "1")).connection?.status).toBe(status), {
        timeout: 20_000,
      });
    await untilStatus("working");
    held.release({ text: "Mended." });
    await untilStatus("idle");
    const { task } = await json("tasks", "show", "1");
    expect(task).toMatchObject({ status: "in_progress", claimed_by: name, assignee_identity: agent });

    await working.waitFor("Mended.");
    working.type(agent === "codex" ? "/quit" : "/exit");
    // An Enter that follows at once would be taken for part of a paste.
    await sleep(1000);
    working.type("\r");
    await working.waitFor("Submit TASK-1");
    working.type("y\n");
    expect(await working.exited).toBe(0);
    expect((await json("tasks", "activity", "list", "1")).entries.at(-1)).toMatchObject({
      next_status: "awaiting_approval",
      actor_display_name: name,
      thread_id: task.external_chat.id,
    });
    expect(readdirSync(env.TMPDIR).filter((file) => file.startsWith("openmates-"))).toEqual([]);
    expect((await error("tasks", "create", "Next", "--assign", flag)).code).toBe("TASK_EXTERNAL_AI_NOT_ELIGIBLE");
  });

  test("in its shell, a first task needs no thread id, and it cannot approve its own work", async () => {
    const { json, model, env, folder, flag, name } = await userWith(agent);
    model.script(
      { command: `openmates tasks create Bridge --assign ${flag} --as-assignee` },
      { command: "openmates tasks done 1" },
      { command: "openmates tasks approve 1" },
    );
    const args =
      agent === "codex"
        ? ["exec", "-s", "danger-full-access", "-c", "allow_login_shell=false", "Go"]
        : ["-p", "Go", "--allowedTools", "Bash(openmates *)"];
    await start(AGENTS[agent].command, args, { env, cwd: folder }).done;
    expect(model.requests.at(-1).toolResults.at(-1)).toContain("An agent cannot do this");
    const { task } = await json("tasks", "show", "1");
    const by = { actor_display_name: name, thread_id: task.external_chat.id };
    expect((await json("tasks", "activity", "list", "1")).entries).toMatchObject([by, by]);
    expect((await json("tasks", "approve", "1")).task.status).toBe("done");
  });
});

describeAgent("codex", "in its sandbox", () => {
  test("the command points to MCP and setup, whether or not the board exists", async () => {
    const { json, model, env, folder, stateDir } = await userWith("codex");
    await json("tasks", "create", "Mine");
    model.script(
      { command: "openmates tasks create Theirs" },
      { command: "openmates prime" },
      { command: `OPENMATES_STATE_DIR=${stateDir}-new openmates tasks list` },
    );
    // The scratch state folder is under /tmp, which a real one is not.
    const settings = ["allow_login_shell=false", "sandbox_workspace_write.exclude_slash_tmp=true"];
    const args = ["exec", "-s", "workspace-write", ...settings.flatMap((setting) => ["-c", setting]), "Go"];
    await start("codex", args, { env, cwd: folder }).done;
    const advice = expect.stringMatching(/openmates MCP server.*openmates setup codex/s);
    expect(model.requests.at(-1).toolResults).toEqual([advice, advice, advice]);
    expect((await json("tasks", "list")).tasks).toHaveLength(1);
  });
});

test.skipIf(IS_WINDOWS).each([
  ["missing", null, "AGENT_UNAVAILABLE"],
  ["hung", "exec /bin/sleep 60", "AGENT_UNAVAILABLE"],
  ["talking nonsense", "echo Hello", "AGENT_FAILED"],
])("with a Codex that is %s, nothing is saved", async (_fault, script, code) => {
  const user = newUser();
  user.env.PATH = user.home;
  if (script) writeFile(join(user.home, "codex"), `#!/bin/sh\n${script}\n`, 0o755);
  await user.json(["tasks", "create", "First"]);
  const chat = ["--assign", "codex", "--external-chat", `codex:${UNKNOWN_THREAD}`, "--as-assignee"];
  const errors = await Promise.all([
    user.error(["tasks", "connect", "1", "--thread", UNKNOWN_THREAD]),
    user.error(["tasks", "create", "Second", ...chat]),
  ]);
  expect(errors).toMatchObject([{ code }, { code }]);
  expect((await user.json(["tasks", "list"])).tasks).toMatchObject([{ version: 1, external_chat: null }]);
});

test("resume and work end with the agent's exit status, and work frees a task on which no thread began", async () => {
  const { json, terminal, bin, env, folder } = await userWith("claude_code");
  const script = 'case "$1" in --version) echo 1.0.0;; agents) echo [];; *) exit 7;; esac';
  writeFile(join(bin, "claude"), `#!/bin/sh\n${script}\n`, 0o755);
  const transcript = join(env.CLAUDE_CONFIG_DIR, "projects", "any", `${UNKNOWN_THREAD}.jsonl`);
  writeFile(transcript, JSON.stringify({ type: "user", cwd: folder }));
  await json("tasks", "create", "Linked", "--external-chat", `claude-code:${UNKNOWN_THREAD}`);
  expect(await terminal("tasks", "resume", "1").exited).toBe(7);
  expect(await terminal("tasks", "work", "1").exited).toBe(7);
  expect((await json("tasks", "show", "1")).task).toMatchObject({
    status: "todo",
    claimed_by: null,
    assignee_type: "unassigned",
  });
});

test("setup shows no secret, and doctor names each fault and exits 1", async () => {
  const user = newUser();
  user.env.PATH = user.home;
  const config = join(user.home, ".codex", "config.toml");
  const original = '# mine\n[mcp_servers.other]\ncommand = "other"\nenv = { TOKEN = "hunter2" }\n';
  writeFile(config, original);
  writeFile(join(user.home, ".claude.json"), '{"primaryApiKey":"hunter2","mcpServers":{}}');
  expect(await user.json(["doctor"])).toMatchObject({ ok: true });
  for (const agent of ["codex", "claude-code"]) {
    for (const flags of [[], ["--yes"], ["--remove"], ["--remove", "--yes"]]) {
      const shown = await user.text(["setup", agent, ...flags]);
      expect(shown).toContain("OPENMATES_AGENT");
      expect(shown).not.toContain("hunter2");
    }
  }
  expect(readFileSync(config, "utf8")).toBe(original);

  const faults = async () => {
    const { status, stdout } = await user.run(["doctor", "--json"]);
    expect(status).toBe(1);
    return JSON.parse(stdout).checks.filter((check) => check.status === "fault");
  };
  await user.text(["setup", "codex", "--yes"]);
  expect(await faults()).toMatchObject([{ name: "Codex", message: expect.stringContaining("npm install") }]);
  writeFileSync(config, "[broken");
  expect(await faults()).toMatchObject([{ name: "Codex", message: expect.stringContaining(config) }]);
  writeFileSync(join(user.stateDir, "identity.json"), "{");
  expect(await faults()).toMatchObject([{ name: "keys", message: expect.stringContaining("Restore") }]);
});
