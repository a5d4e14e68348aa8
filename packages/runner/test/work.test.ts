import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { API_KEY, describeAgent, describeEachAgent, heldReply, writeFile } from "../../../test/support/agents/index.ts";
import { COMPLETE, isReport, processesIn, REPORT, runnerComputer, until } from "../../../test/support/runner.ts";

describeEachAgent("a run", (agent) => {
  test("asks the owner before it leaves the sandbox, and takes steering", async () => {
    const computer = await runnerComputer();
    const { client, script, reaches } = computer;
    await client.runner.configure({ agent, allow: "touch allowed" });
    await computer.serve();
    const held = heldReply();
    script(
      { command: "touch allowed", escalate: true },
      { command: "touch allowed; touch asked", escalate: true },
      { command: "touch refused", escalate: true },
      { command: "echo napping; sleep 600" },
      held.step,
    );
    await client.tasks.create({ title: "Ask" });
    await client.tasks.run("1");
    const { question } = await reaches("1", "waiting");
    expect(question).toMatchObject({ kind: "permission", text: expect.stringContaining("touch asked") });
    expect((await client.inbox()).items).toMatchObject([{ kind: "run_approval" }]);
    expect(["allowed", "asked"].map((name) => existsSync(computer.worktree("TASK-1", name)))).toEqual([true, false]);
    await client.runs.approve("1", { hash: question.hash });
    await reaches("1", "waiting", (run) => run.question.text.includes("touch refused"));
    await client.runs.deny("1");

    await reaches("1", "running", ({ step }) => step?.includes("sleep 600"));
    await until(async () => (await client.runs.logs("1")).text.includes("sleep 600"));
    await client.runs.steer("1", "Wake up now");
    expect((await held.reached).raw).toContain("Wake up now");
    await client.runs.steer("1", "And mind the tests", { queue: true });
    let followed = "";
    const following = client.runs.logs("1", { follow: true, onText: (text) => (followed += text) });
    held.release({ command: "true" });
    await following;
    expect((await reaches("1", "succeeded")).tokens).toBeGreaterThan(0);
    expect(computer.told()).toContain("And mind the tests");
    expect(followed).toBe((await client.runs.logs("1")).text);
    expect((await client.runs.logs("1", { last: 25 })).text).toBe(followed.slice(-25));
    expect((await client.tasks.review("1")).diff.files.map(({ path }) => path)).toEqual(["allowed", "asked"]);
  });

  test("whose report goes on reading past the day's tokens loses the report", async () => {
    const computer = await runnerComputer({ reports: true });
    const { client, model } = computer;
    await client.runner.configure({ agent });
    await client.runner.limits({ tokensPerDay: 200 });
    computer.report = { command: "ls" };
    await client.tasks.create({ title: "Endless" });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expect((await client.tasks.review("1")).report).toMatchObject({ error: expect.stringContaining("today's tokens") });
    expect(model.requests.some(isReport)).toBe(true);
  });

  test("can move no ref of the repository", async () => {
    const computer = await runnerComputer();
    const { client, git } = computer;
    git("branch", "mine");
    computer.commit(
      "try.sh",
      `git update-ref refs/heads/main mine; git branch -D mine; git tag new;  git log --format=read-%s; touch tried`,
    );
    const refs = () => git("for-each-ref", "refs/heads/m*", "refs/tags");
    const before = refs();
    await client.runner.configure({ agent, check: "sh try.sh" });
    await client.tasks.create({ title: "Try" });
    computer.script({ command: "sh try.sh" });
    await computer.cli("tasks", "run", "1");
    expect(computer.told()).toContain("read-Start");

    expect(refs()).toBe(before);
    expect((await client.tasks.review("1")).diff.files.map(({ path }) => path)).toEqual(["tried"]);
  });
});

describeAgent("codex", "a run", () => {
  test("works in the foreground with no runner, and a failed report can be made again", async () => {
    const computer = await runnerComputer({ reports: true });
    const { client, cli, script, folder } = computer;
    await client.runner.configure({ setup: "echo ready > prepared.txt" });
    await client.tasks.create({ title: "Greet" });
    script({ text: "BLOCKED: Formal or not?" });
    expect(await cli("tasks", "run", "1")).toMatch(/waiting on you[\s\S]*Formal or not\?/);
    await client.runs.snooze("1");
    expect((await client.inbox()).items).toEqual([]);
    await client.tasks.activity.add("1", { message: "Not formal" });
    const outside = { command: "echo hi > greeting.txt", escalate: true };
    script(outside);
    expect(await cli("tasks", "run", "1")).toContain("runs approve TASK-1.1 --hash");
    await client.runs.approve("1");
    script(outside);
    computer.report = { text: "I would rather not." };
    expect(await cli("tasks", "run", "1")).toMatch(/No remote has main[\s\S]*succeeded/);
    expect(await cli("tasks", "review", "1")).toMatch(/could not be made[\s\S]*--retry/);
    computer.report = { text: `Here:\n\`\`\`json\n${JSON.stringify(REPORT)}\n\`\`\`` };
    expect((await client.tasks.review("1", { retry: true })).report).toMatchObject({ state: "ready", content: REPORT });

    await client.tasks.include("1", "prepared.txt");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(["greeting.txt", "prepared.txt"].map((name) => readFileSync(join(folder, name), "utf8"))).toEqual([
      "hi\n",
      "ready\n",
    ]);
    expect((await client.runs.list({ search: "GREET", state: "succeeded", by: "me" })).runs).toHaveLength(1);
    expect(await client.runs.clear({ confirm: true })).toEqual({ deleted: 1 });
    expect((await client.runs.list()).runs).toEqual([]);
  });

  test("work that no run did gets its report in the background", async () => {
    const computer = await runnerComputer({ reports: true });
    const { client, cli } = computer;
    await client.tasks.create({ title: "By hand" });
    await cli("tasks", "submit", "1");
    expect((await client.tasks.review("1")).report).toMatchObject({
      state: "failed",
      error: expect.stringContaining("assistant"),
    });
    await client.tasks.reject("1", { message: "Again" });
    await client.assistant.configure({ url: `${computer.model.url}/v1`, model: "scripted" });
    computer.git("switch", "-c", "task-1-notes");
    computer.commit("notes.txt", "by hand\n");
    await cli("tasks", "submit", "1");
    await until(async () => (await client.tasks.review("1")).report.state === "ready");
    expect((await client.tasks.review("1", { diff: true })).diff.text).toContain("+by hand");
    expect(computer.model.requests.filter(isReport)).toHaveLength(1);
    await until(() => processesIn(computer.root).length === 0);
  });

  test("reports on several submissions take turns, stop at the day's tokens, and leave out untrusted text", async () => {
    const computer = await runnerComputer({ reports: true });
    const { client, root, model } = computer;
    await client.assistant.configure({ url: `${model.url}/v1`, model: "scripted" });
    await client.runner.limits({ tokensPerDay: 100 });
    writeFile(join(root, "in.csv"), "title\nIMPORTED-ONE\nIMPORTED-TWO\nIMPORTED-THREE\n");
    await computer.cli("tasks", "import", join(root, "in.csv"));
    const held = heldReply();
    computer.report = held.step;
    await computer.cli("tasks", "submit", "1", "2");
    await held.reached;
    await computer.cli("tasks", "submit", "3");
    expect(processesIn(root).filter((line) => line.includes("--retry"))).toHaveLength(2);
    held.release({ text: JSON.stringify(REPORT) });
    await until(() => processesIn(root).length === 0);
    const reports = await Promise.all(["1", "2", "3"].map(async (id) => (await client.tasks.review(id)).report));
    const capped = { state: "failed", error: expect.stringContaining("today's tokens") };
    expect(reports).toMatchObject([{ state: "ready" }, capped, capped]);
    expect(model.requests).toHaveLength(1);
    expect(computer.told()).not.toContain("IMPORTED");
  });

  test("imported text waits for approval, unless the import was trusted", async () => {
    const computer = await runnerComputer();
    const { client, cli, root } = computer;
    for (const [title, ...flags] of [["FOREIGN-WORDS"], ["VOUCHED-WORDS", "--trust"]]) {
      writeFile(join(root, `${title}.csv`), `title\n${title}\n`);
      await cli("tasks", "import", join(root, `${title}.csv`), ...flags);
    }
    expect((await client.tasks.run("1")).run.state).toBe("needs_approval");
    expect((await client.tasks.run("2")).run.state).toBe("succeeded");
    expect(computer.told()).toContain("VOUCHED-WORDS");
    expect(computer.told()).not.toContain("FOREIGN-WORDS");
  });

  test("the check is confined, its failure goes back to the agent, and a failed task retries from todo", async () => {
    const computer = await runnerComputer();
    const { client, script, reaches, env, root, model } = computer;
    const probe = `require("net").connect(${new URL(model.url).port}, "127.0.0.1").on("connect", () => { console.log("REACHED"); process.exit() }).on("error", () => {})`;
    const socket = join(computer.folder, "daemon.sock");
    const daemon = createServer().listen(socket);
    onTestFinished(() => void daemon.close());
    const socketProbe = probe.replace(/connect\(.*?\)/, `connect("${socket}")`);
    computer.commit(
      "check.sh",
      `node -e '${socketProbe}'; env; ls ${env.OPENMATES_STATE_DIR}; touch ${root}/outside ../../outside; node -e '${probe}'; echo probed; test -f mended\n`,
    );
    await client.runner.configure({ check: "sh check.sh" });
    await computer.serve();
    script({ command: `ls ${env.OPENMATES_STATE_DIR}; echo kept > first.txt` });
    await client.tasks.create({ title: "Mend" });
    await client.tasks.run("1");
    await reaches("1", "failed");
    expect(await client.tasks.show("1")).toMatchObject({ status: "failed" });
    expect(await computer.comments("1")).toMatch(/The check does not pass[\s\S]*probed/);
    expect((await client.inbox()).items).toMatchObject([{ kind: "run_failed" }]);
    const seen = computer.told() + (await client.runs.logs("1")).text;
    expect(computer.told()).toContain("probed");
    for (const secret of [API_KEY, "replica.db", "REACHED"]) expect(seen).not.toContain(secret);
    expect([root, computer.folder].filter((folder) => existsSync(join(folder, "outside")))).toEqual([]);

    script({ command: "touch mended" });
    await client.tasks.reopen("1");
    await computer.becomes("1", "awaiting_approval");
    expect((await client.tasks.review("1")).diff.files.map(({ path }) => path)).toEqual(["first.txt", "mended"]);
  });

  test("is stopped by a move to todo, handed in by finish, and ended by its time limit", async () => {
    const computer = await runnerComputer();
    const { client, script, reaches } = computer;
    await computer.serve();
    const nap = { command: "echo some > work.txt; sleep 601" };
    const napping = () => until(() => processesIn(computer.root).some((line) => /^\S+ +sleep 601/.test(line)));
    script(nap);
    await client.tasks.create({ title: "Nap", autoClaim: true });
    await napping();
    await client.tasks.reopen("1");
    await reaches("1", "stopped", ({ ended_at }) => ended_at !== null);
    expect(processesIn(computer.root)).toEqual([]);
    expect((await client.tasks.ready()).unattended).toMatchObject([{ reason: expect.stringContaining("stopped") }]);

    script(nap);
    await client.runs.retry("1", { continue: true });
    await napping();
    await client.runs.finish("1");
    expect(await reaches("1", "succeeded")).toMatchObject({ short_id: "TASK-1.2", commit: expect.any(String) });

    await client.runner.limits({ minutes: 0.04 });
    script(nap);
    await client.tasks.create({ title: "Oversleep", autoClaim: true });
    expect(await reaches("2", "timed_out")).toMatchObject({ estimated_seconds: expect.any(Number) });
    expect((await client.runs.logs("2")).text).toContain("time limit are left");
    expect(processesIn(computer.root)).toEqual([]);
  });

  test("backs off from a rate limit, falls back to another model, and waits at the day's tokens", async () => {
    const computer = await runnerComputer();
    const { client, script, reaches } = computer;
    await client.runner.configure({ fallbackModel: "spare" });
    await client.runner.limits({ runs: 1 });
    await computer.serve();
    script({ status: 429 }, COMPLETE, { status: 429 }, { status: 429 });
    await client.tasks.create({ title: "One", autoClaim: true });
    expect(await reaches("1", "succeeded")).toMatchObject({ fallback_model: "spare" });
    expect(computer.model.requests.at(-1).body.model).toBe("spare");
    await client.tasks.approve("1");
    await until(() => !existsSync(computer.worktree("TASK-1")));

    await client.runner.limits({ tokensPerDay: 100 });
    await client.tasks.create({ title: "Two" });
    await client.tasks.run("2");
    await reaches("2", "queued", ({ waits_for }) => waits_for?.includes("today's 100 tokens"));
    await client.runner.limits({ tokensPerDay: 100_000 });
    await reaches("2", "queued", ({ waits_for }) => waits_for?.includes("rate limited until"));
    expect(await client.tasks.show("2")).toMatchObject({ status: "in_progress" });
  });

  test("a chain of runs that each start the next stops at its limit", async () => {
    const computer = await runnerComputer();
    const { client } = computer;
    await client.runner.limits({ chain: 2, runs: 1 });
    const followUp = { tool: "create_task", server: "openmates", input: { title: "Follow up", autoClaim: true } };
    const comment = { tool: "add_comment", server: "openmates", input: { message: "Run me again" } };
    computer.otherwise = ({ toolResults }) => [followUp, comment][toolResults.length] ?? COMPLETE;
    await computer.serve();
    for (let delivery = 0; delivery < 3; delivery++)
      await client.tasks.create({ title: "Start", autoClaim: true, deliveryId: "same" });
    await until(async () => (await client.tasks.list({ status: "blocked" })).tasks.length > 0);
    expect(await client.tasks.show("3")).toMatchObject({
      blocked_reason: expect.stringContaining("2 runs in a row"),
      parent_id: null,
      discovered_from: (await client.tasks.show("2")).task_id,
    });
    const { runs } = await client.runs.list();
    expect(runs.map(({ short_id, state }) => `${short_id} ${state}`)).toEqual([
      "TASK-3.1 stopped",
      "TASK-2.1 succeeded",
      "TASK-1.1 succeeded",
    ]);
  });
});
