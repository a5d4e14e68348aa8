import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { describeAgent } from "../../../test/support/agents/index.ts";
import { processesIn, runnerComputer, until } from "../../../test/support/runner.ts";

const TICK = "sh tick.sh";
const IN_BACKGROUND = {
  codex: { tool: "exec_command", input: { cmd: TICK, yield_time_ms: 250 } },
  claude_code: { tool: "Bash", input: { command: TICK, run_in_background: true } },
  gemini: { tool: "run_shell_command", input: { command: TICK, is_background: true } },
};

/** An agent that leaves a command running, and then asks for a permission. */
async function aboutToAsk(agent) {
  const computer = await runnerComputer();
  const { client, script, commit, worktree } = computer;
  commit("tick.sh", "trap '' TERM HUP; while :; do echo >> ticks; sleep 0.02; done");
  await client.runner.configure({ agent, ...(agent === "gemini" && { allow: TICK }) });
  const { short_id } = await client.tasks.create({ title: "Ask" });
  const has = (name) => existsSync(worktree(short_id, name));
  script(IN_BACKGROUND[agent], async () => {
    await until(() => has("ticks"));
    return { text: "I need more.", command: "touch asked", escalate: true };
  });
  return Object.assign(computer, { has, ticks: () => readFileSync(worktree(short_id, "ticks")).length });
}

for (const agent of ["codex", "claude_code", "gemini"] as const) {
  describeAgent(agent, "a run that waits for a permission", () => {
    test("does nothing more as its agent is closed, and goes on in the same thread", async () => {
      const { client, script, model, has, told, root, git, worktree } = await aboutToAsk(agent);
      script({ command: "touch asked", escalate: true });
      const { run } = await client.tasks.run("1");
      expect(run.state).toBe("waiting");
      expect(model.requests).toHaveLength(2);
      expect(processesIn(`${root}/repository/.worktrees`)).toEqual([]);

      await client.runs.approve("1");
      expect((await client.tasks.run("1")).run.state).toBe("succeeded");
      expect(has("asked")).toBe(true);
      expect(model.requests.at(-1).raw).toContain(TICK);
      // A sandbox makes placeholders in the worktree, which a killed command must not leave there.
      expect(git("diff", "--name-only", "main", "openmates/TASK-1")).toBe("asked\nticks\n");
      expect(git("-C", worktree("TASK-1"), "status", "--short")).toBe("");
      expect(told()).not.toContain("stream closed");
    });

    test("stands still while its agent is kept, commands and all, until it is answered", async () => {
      const { client, script, serve, reaches, model, has, ticks } = await aboutToAsk(agent);
      await serve();
      await client.tasks.run("1");
      await reaches("1", "waiting");
      const before = ticks();
      await client.runs.steer("1", { message: "Mind the tabs.", queue: true });
      await sleep(1000);
      expect(ticks()).toBe(before);
      expect(model.requests).toHaveLength(2);

      script(async () => {
        await until(() => ticks() > before);
        return { text: "Still at it.\nTASK_COMPLETE" };
      });
      await client.runs.approve("1");
      await reaches("1", "succeeded");
      expect(has("asked")).toBe(true);
      expect(model.requests.at(-1).raw).toContain("Mind the tabs.");
    });

    test("leaves no process if its runner is killed", async () => {
      const { client, startCli, reaches, model, root, serve, script, git } = await aboutToAsk(agent);
      const runner = startCli("runner", "start");
      await until(async () => (await client.runner.status()).runner.running);
      await client.tasks.run("1");
      await reaches("1", "waiting");
      runner.child.kill("SIGKILL");
      await until(() => processesIn(root).length === 0, 10_000);
      expect(model.requests).toHaveLength(2);

      script({ command: "touch asked", escalate: true });
      await client.runs.approve("1");
      await serve();
      await reaches("1", "succeeded");
      expect(git("diff", "--name-only", "main", "openmates/TASK-1")).toBe("asked\nticks\n");
    });

    test("can be stopped, which leaves no process", async () => {
      const { client, serve, reaches, model, ticks, root } = await aboutToAsk(agent);
      await serve();
      await client.tasks.run("1");
      await reaches("1", "waiting");
      const before = ticks();
      await client.runs.stop("1");
      await until(() => processesIn(`${root}/repository/.worktrees`).length === 0);
      expect(ticks()).toBe(before);
      expect(model.requests).toHaveLength(2);
    });
  });
}
