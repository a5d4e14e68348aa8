import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeEachAgent } from "../../../test/support/agents/index.ts";
import { serveGitHub } from "../../../test/support/github.ts";
import { COMPLETE, processesIn, REPORT, runnerComputer, until } from "../../../test/support/runner.ts";

const TITLE = "--force $(touch pwned) `touch pwned`; touch pwned \"'|&<>* %s ../..";

describeEachAgent("a runner", (agent) => {
  test("takes a task through a question, a report, a rejection and a pull request to a merge", async () => {
    const computer = await runnerComputer({ remote: true, reports: true });
    const { client, cli, script, reaches, inRemote, folder, git, root } = computer;
    const github = await serveGitHub(computer);
    computer.commit("AGENTS.md", "Always be brief.\n");
    git("push", "origin", "main");
    const before = git("rev-parse", "HEAD");
    const notified = join(root, "notified");
    await client.runner.configure({
      agent,
      check: "grep -q Hello greeting.txt && echo checked-for-real",
      notify: `echo "$OPENMATES_EVENT $OPENMATES_TITLE" >> ${notified}`,
      deleteBranch: true,
      publish: true,
    });
    const runner = computer.startCli("runner", "start");
    await runner.printed(/is up/);

    script({ tool: "block_task", server: "openmates", input: { reasonText: "Which language?" } }, { text: "Asked." });
    await client.tasks.create({
      title: TITLE,
      description: "Write a greeting.",
      criteria: ["It greets"],
      autoClaim: true,
    });
    const { thread_id: thread } = await reaches("1", "waiting");
    expect(await client.tasks.show("1")).toMatchObject({
      status: "blocked",
      blocked_reason: "Which language?",
      external_chat: { id: thread },
    });
    expect((await client.inbox()).items).toMatchObject([{ kind: "question", detail: "Which language?" }]);
    for (const text of ["Write a greeting.", "It greets", "Always be brief.", "$(touch pwned)"])
      expect(computer.told()).toContain(text);

    script(
      { command: "echo Hello > greeting.txt; printf 'TASK_%s\\n' COMPLETE" },
      { text: "I have written it." },
      { tool: "submit_task", server: "openmates", input: { message: "Wrote the greeting." } },
      { text: "Submitted." },
    );
    await cli("runs", "answer", "1", "--message", "Use English");
    const first = await reaches("1", "succeeded");
    expect(await computer.comments("1")).toContain("Pull request: https://github.test/team/work/pull/1");
    expect(first).toMatchObject({
      thread_id: thread,
      summary: "Wrote the greeting.",
      pull_request_url: github.pulls[0]?.url,
    });
    expect(first.tokens).toBe(6 * 120);
    expect(computer.told()).toContain("Use English");
    expect(github.pulls).toMatchObject([{ title: `TASK-1: ${TITLE}`, headRefName: "openmates/TASK-1" }]);
    await until(async () => (await client.tasks.review("1")).report.state !== "making");
    const review = await cli("tasks", "review", "1", "--diff");
    for (const text of [REPORT.summary, "checked-for-real", "+Hello", first.commit]) expect(review).toContain(text);
    expect(await cli("runs", "logs", "1")).toMatch(/Asked\.[\s\S]*echo Hello[\s\S]*checked-for-real/);
    await expect(client.tasks.done("1")).rejects.toMatchObject({
      next: { operation: "tasks.approve", input: { id: "TASK-1" } },
    });

    script({ command: "echo 'Hello, world' > greeting.txt" }, COMPLETE);
    await cli("tasks", "reject", "1", "--message", "Greet the world");
    const second = await reaches("1", "succeeded", (run) => run.short_id === "TASK-1.2");
    expect(second).toMatchObject({
      thread_id: thread,
      continues: "TASK-1.1",
      pull_request_url: first.pull_request_url,
    });
    expect(computer.told()).toContain("Greet the world");
    await expect(client.tasks.approve("1", { commit: first.commit })).rejects.toMatchObject({
      code: "VERSION_CONFLICT",
    });

    expect(await cli("tasks", "approve", "1", "--commit", second.commit)).toContain("done");
    expect(inRemote("show", "main:greeting.txt")).toBe("Hello, world");
    expect(inRemote("rev-parse", "main^2")).toBe(second.commit);
    expect(inRemote("ls-tree", "-r", "--name-only", "main")).toBe("AGENTS.md\ngreeting.txt");
    expect(existsSync(computer.worktree("TASK-1"))).toBe(false);
    expect(git("branch", "--list", "openmates/*") + inRemote("branch", "--list", "openmates/*")).toBe("");
    expect([git("rev-parse", "HEAD"), git("status", "--porcelain")]).toEqual([before, ""]);

    expect(await cli("runner", "stop")).toContain("has stopped");
    expect(await runner.done).toMatchObject({ status: 0, stdout: expect.not.stringContaining("error") });
    expect(readFileSync(notified, "utf8")).toContain(`question ${TITLE}`);
    expect(existsSync(join(folder, "pwned"))).toBe(false);
    await until(() => processesIn(root).length === 0, 5000);
  }, 120_000);
});
