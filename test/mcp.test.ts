import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, describeEachAgent, scratchAgents } from "./support/agents/index.ts";
import { newUser, start, succeeded } from "./support/cli.ts";
import { COMPLETE, isReport, REPORT, until } from "./support/runner.ts";

const ONE_TURN = {
  codex: ["exec", "--json", "Record this work."],
  claude_code: ["-p", "--output-format", "json", "Record this work."],
};

describeEachAgent("through MCP after setup", (agent) => {
  test("a turn with default permissions creates a task, comments and submits under its own name", async () => {
    const { env, folder, model } = await scratchAgents();
    const user = newUser(env);
    const inRepository = { cwd: folder };
    await user.text(["setup", agent, "--yes"], inRepository);
    const server = "openmates";
    model.script(
      { server, tool: "create_task", input: { title: "Implement bridge", assign: agent } },
      { server, tool: "add_comment", input: { id: "TASK-1", message: "Tests pass." } },
      { server, tool: "submit_task", input: { id: "TASK-1" } },
    );

    const printed = succeeded(await start(AGENTS[agent].command, ONE_TURN[agent], { env: user.env, cwd: folder }).done);

    const [thread] = printed.match(/(?<="(thread|session)_id":")[^"]+/);
    // The report on the submitted work may have been asked for since.
    const last = model.requests.findLast((request) => !isReport(request));
    expect(last.toolResults.join("\n")).toMatch(/Ask them once.*comment_id.*awaiting_approval/s);
    const { entries } = await user.json(["tasks", "activity", "list", "1"], inRepository);
    const by = { actor_type: "external_ai", actor_display_name: AGENTS[agent].name, thread_id: thread };
    expect(entries).toMatchObject([
      { ...by, event_type: "created" },
      { ...by, message: "Tests pass." },
      { ...by, next_status: "awaiting_approval" },
    ]);
    const { task } = await user.json(["tasks", "approve", "1"], inRepository);
    expect(task).toMatchObject({ status: "done", assignee_identity: agent, external_chat: { id: thread } });
  });

  test("a claim links its thread, and the submitted task gets a report from the same model", async () => {
    const { env, folder, model } = await scratchAgents();
    const user = newUser(env);
    delete user.env.OPENMATES_NO_BACKGROUND;
    const inRepository = { cwd: folder };
    await user.text(["setup", agent, "--yes"], inRepository);
    await user.text(["tasks", "create", "--title", "Implement bridge"], inRepository);
    const steps = ["claim_task", "submit_task"].map((tool) => ({ server: "openmates", tool, input: { id: "1" } }));
    model.fallback = (request) => (isReport(request) ? { text: JSON.stringify(REPORT) } : (steps.shift() ?? COMPLETE));

    const printed = succeeded(await start(AGENTS[agent].command, ONE_TURN[agent], { env: user.env, cwd: folder }).done);

    const [thread] = printed.match(/(?<="(thread|session)_id":")[^"]+/);
    const { task, report } = await until(async () => {
      const review = await user.json(["tasks", "review", "1"], inRepository);
      return (review.report.content || review.report.error) && review;
    });
    expect(task.external_chat).toMatchObject({ provider: agent, id: thread });
    expect(report).toMatchObject({ error: null, content: { summary: REPORT.summary } });
  });

  test("a server that was registered by hand knows the agent by its client's name", async () => {
    const { env, folder, model } = await scratchAgents();
    const user = newUser(env);
    await user.text(["setup", agent, "--yes"], { cwd: folder });
    const config =
      agent === "codex" ? join(env.CODEX_HOME, "config.toml") : join(env.CLAUDE_CONFIG_DIR, ".claude.json");
    const entry = readFileSync(config, "utf8");
    expect(entry).toContain("OPENMATES_AGENT");
    writeFileSync(config, entry.replace("OPENMATES_AGENT", "UNUSED"));
    model.script({ server: "openmates", tool: "create_task", input: { title: "Implement bridge" } });

    succeeded(await start(AGENTS[agent].command, ONE_TURN[agent], { env: user.env, cwd: folder }).done);

    const { entries } = await user.json(["tasks", "activity", "list", "1"], { cwd: folder });
    expect(entries).toMatchObject([{ actor_identity: agent }]);
  });
});

test("stdout carries only the protocol, bad lines are survived, and calls finish after the client hangs up", async () => {
  const user = newUser();
  await user.text(["projects", "create", "website"]);
  const clientInfo = { name: "some-editor", version: "1" };
  const requests = [
    ["initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }],
    ...["One", "Two", "Three"].map((title) => ["tools/call", { name: "create_task", arguments: { title } }]),
  ].map(([method, params], id) => JSON.stringify({ jsonrpc: "2.0", id, method, params }));

  const printed = await user.text(["mcp", "--project", "website"], { input: `${requests.join("\nnot json\n")}\n` });

  const replies = printed
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(replies.map(({ id, result }) => [id, !!result.isError]).sort()).toEqual([0, 1, 2, 3].map((id) => [id, false]));
  expect((await user.json(["tasks", "list", "--project", "website"])).tasks).toHaveLength(3);
  expect(await user.text(["tasks", "activity", "list", "1", "--project", "website"])).toContain("Other AI");
});

test("the recording choice can be set and forgotten from the command line", async () => {
  const user = newUser();
  await user.text(["projects", "recording", "always"]);
  expect(await user.json(["projects", "recording"])).toMatchObject({ recording: "always" });
  expect(await user.json(["projects", "recording", "forget"])).toMatchObject({ recording: null });
});
