import { expect, test, vi } from "vitest";
import { CLOUD_KEY, startCursorCloud } from "../../../test/support/agents/cursor-cloud.ts";
import { describeAgent } from "../../../test/support/agents/index.ts";
import { runnerComputer, until } from "../../../test/support/runner.ts";
import { automationTeam, pendingFor } from "./automation-team.ts";

// Cursor's limit on requests calls for ten seconds between looks, which no test should sit through.
vi.mock("../../agents/src/drivers/cursor-cloud/driver.ts", async (original) => {
  const { cursorCloudDriver } = await original();
  return { cursorCloudDriver: (access, options) => cursorCloudDriver({ ...access, pollMs: 20 }, options) };
});

describeAgent("gemini", "a runner", () => {
  test("takes a task through a question to a commit, by name and as a configured ACP agent", async () => {
    const { client, cli, script, worktree, reaches, git, told, home } = await runnerComputer();
    await client.tasks.create({ title: "Greet" });
    script({ tool: "block_task", server: "openmates", input: { reasonText: "Which language?" } }, { text: "Asked." });
    const { run } = await client.tasks.run("1", { agent: "gemini" });
    expect(run).toMatchObject({ state: "waiting", question: { text: "Which language?" } });
    script({ tool: "write_file", input: { file_path: worktree("TASK-1", "hello.txt"), content: "Hello" } });
    const late = client.runs.answer("1", "Yes", { hash: "0".repeat(64) });
    await expect(late).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
    await client.runs.answer("1", "English", { hash: run.question.hash });
    await client.tasks.run("1");
    expect(await reaches("1", "succeeded")).toMatchObject({ thread_id: run.thread_id, tokens: 4 * 120 });
    expect(git("show", "openmates/TASK-1:hello.txt")).toBe("Hello");
    expect((await client.tasks.show("1")).assignee_name).toBe("Gemini CLI");

    await cli(
      "agents",
      "configure",
      "acp",
      "--env",
      "GEMINI_API_KEY",
      "--writable",
      `${home}/.gemini`,
      "--",
      "gemini",
      "--acp",
    );
    await client.tasks.create({ title: "Through the plain driver" });
    expect(JSON.parse(await cli("tasks", "run", "2", "--agent", "acp", "--json")).run.state).toBe("succeeded");
    expect(told()).toContain("Through the plain driver");
  }, 90_000);
});

test("Cursor Cloud gets nothing until it is turned on, works while the runner is down, and is cancelled by a stop", async () => {
  const computer = await runnerComputer();
  const { client, reaches, git } = computer;
  const cloud = await startCursorCloud(computer);
  await client.agents.configure("cursor-cloud", { url: cloud.url, apiKey: CLOUD_KEY });
  await client.tasks.create({ title: "In the cloud" });
  const stop = await computer.serve();
  await client.tasks.run("1", { agent: "cursor-cloud" });
  await reaches("1", "queued", (run) => run.waits_for?.includes("off in this project"));
  expect(cloud.requests).toEqual([]);

  cloud.work.push({ file: "cloud.txt", held: true }, { result: "Done.\nTASK_COMPLETE" }, { held: true });
  await client.agents.enable("cursor-cloud");
  await until(() => cloud.runs[0]?.status === "RUNNING");
  await stop();
  expect(cloud.runs).toMatchObject([{ status: "RUNNING", prompt: expect.stringContaining("In the cloud") }]);
  cloud.runs[0].work.held = false;
  await computer.serve();
  await reaches("1", "succeeded");
  expect(git("show", "openmates/TASK-1:cloud.txt")).toBe("run-1");

  await client.tasks.create({ title: "Never mind" });
  await client.tasks.run("2", { agent: "cursor-cloud" });
  await until(() => cloud.runs[2]?.status === "RUNNING");
  await client.runs.stop("2");
  await until(() => cloud.runs[2].status === "CANCELLED");
}, 60_000);

test("the command line says what a run does next, and claims no report that is turned off", async () => {
  const { client, cli } = await runnerComputer();
  expect(await cli("agents", "configure", "command", "--", "printf", "TASK_COMPLETE")).toContain("--writable PATH");
  await client.runner.configure({ reports: false });
  await client.tasks.create({ title: "Greet" });
  expect(await cli("tasks", "run", "1", "--agent", "acp")).toContain("no program for it");
  await expect(client.tasks.run("1", { agent: "command" })).rejects.toMatchObject({
    next: { operation: "runs.stop", input: { id: "TASK-1" } },
  });
  expect(await cli("runs", "stop", "1")).toMatch(/^TASK-1\.1 {2}Greet\nStopped\./);
  const printed = await cli("tasks", "run", "1", "--agent", "command");
  expect(printed).toMatch(/^▸ Handing in/m);
  expect(printed).not.toContain("verification report");
  expect(await cli("runs", "list", "--open")).toContain("No runs match.");
});

test("a stranger cannot hand the owner's task to an agent that has the network", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  await alice.client.tasks.create({ title: "Mine", autoClaim: true, assign: "gemini" });
  expect(await pendingFor(alice, "1")).toEqual([]);
  await bob.client.tasks.edit("1", { assign: "command" });
  await alice.client.tasks.edit("1", { priority: "high" });
  expect(await pendingFor(alice, "1")).toEqual(["Run TASK-1, agent command"]);
  await alice.client.runner.trust("bob");
  expect(await pendingFor(alice, "1")).toEqual([]);
});
