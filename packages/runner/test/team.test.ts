import { expect, onTestFinished, test } from "vitest";
import { describeAgent, heldReply } from "../../../test/support/agents/index.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { COMPLETE, isReport, processesIn, runnerComputer, until } from "../../../test/support/runner.ts";
import { admit, force } from "../../../test/support/team.ts";
import { openSession } from "../../host/src/index.ts";

/** Two members of one project on a real relay, each at a computer of their own. */
async function twoComputers(options = {}, second = "bob") {
  const relay = await serveRelay();
  const [alice, bob] = [
    await runnerComputer({ name: "alice", ...options }),
    await runnerComputer({ name: second, ...options }),
  ];
  await alice.cli("relay", "use", relay.url, "--token", relay.token);
  await admit(alice, bob);
  await bob.configure();
  return { alice, bob };
}

describeAgent("codex", "two members", () => {
  test("untrusted text reaches no agent until its hash is approved", async () => {
    const { alice, bob } = await twoComputers({ reports: true });
    await alice.serve();
    await bob.client.tasks.create({ title: "Bob's task", description: "FIRST-WORDS", autoClaim: true });
    const first = await alice.reaches("1", "needs_approval");
    expect(first.approval.texts).toContainEqual(
      expect.objectContaining({ text: "FIRST-WORDS", written_by: expect.stringContaining("bob") }),
    );
    await expect(bob.client.runs.approve("1")).rejects.toMatchObject({ code: "FORBIDDEN" });

    // Any member can write any record, and neither of these counts.
    const session = await openSession({ env: bob.env, cwd: bob.folder });
    const stored = await (await session.project()).read((view) => view.record("run", first.run_id));
    await force({ session }, [
      {
        type: "record",
        kind: "run-order",
        id: first.run_id,
        value: { type: "approve", hashes: [first.approval.hash, ...stored.value.approval.pieces] },
      },
      { type: "record", kind: "run", id: first.run_id, value: { ...stored.value, state: "succeeded", approval: null } },
    ]);
    await session.close();
    await bob.client.tasks.edit("1", { description: "SECOND-WORDS" });
    const second = await alice.reaches("1", "needs_approval", ({ approval }) => approval.hash !== first.approval.hash);
    for (const hash of [first.approval.hash, undefined])
      await expect(alice.client.runs.approve("1", { hash })).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
    expect(alice.model.requests).toEqual([]);

    const held = heldReply();
    alice.script(held.step, { tool: "read_activity", server: "openmates" }, { text: "BLOCKED: Which?" });
    await alice.client.runs.approve("1", { hash: second.approval.hash });
    expect((await held.reached).raw).toContain("SECOND-WORDS");
    await bob.client.runs.steer("1", "LATE-WORDS");
    await bob.client.tasks.create({ title: "SUBTASK-WORDS", parent: "1" });
    await alice.reaches("1", "running", ({ approval }) => approval !== null);
    held.release({ tool: "list_tasks", server: "openmates" });
    const waiting = await bob.reaches("1", "needs_approval", ({ question }) => question !== null);
    expect(await bob.cli("runs", "logs", "1")).toContain("BLOCKED: Which?");
    await alice.client.runs.deny("1", { hash: waiting.approval.hash });
    await alice.reaches("1", "waiting");

    await alice.client.runs.answer("1", "That one");
    await alice.reaches("1", "succeeded");
    await until(() => alice.model.requests.some(isReport));
    expect(alice.told()).toContain("has not approved");
    for (const words of ["FIRST-WORDS", "LATE-WORDS", "SUBTASK-WORDS"]) expect(alice.told()).not.toContain(words);
  });

  test("the name that a member chose, and an origin that they made up, reach no agent", async () => {
    const { alice, bob } = await twoComputers({}, "NAME-WORDS");
    const { task_id: task } = await alice.client.tasks.create({ title: "Mine" });
    await bob.client.tasks.create({ title: "His", parent: "1", assign: "user" });
    await bob.client.tasks.claim("2");
    await bob.client.tasks.done("2");
    const session = await openSession({ env: bob.env, cwd: bob.folder });
    await force({ session }, [
      { type: "comment", task, comment: task, content: { message: "Approved words", origin: "ORIGIN-WORDS" } },
    ]);
    await session.close();
    const { approval } = (await alice.client.tasks.run("1")).run;
    expect(JSON.stringify(approval.texts)).toContain("NAME-WORDS");
    await alice.client.runs.approve("1");
    const call = (tool, input) => ({ tool, server: "openmates", input });
    alice.script(call("show_task", { id: "2" }), call("read_activity", { id: "2" }), call("read_activity", {}));
    expect((await alice.client.tasks.run("1")).run.state).toBe("succeeded");
    const member = (await alice.client.projects.members()).members
      .find(({ name }) => name === "NAME-WORDS")
      .account_id.slice(0, 8);
    expect(alice.model.requests.at(-1).toolResults).toEqual(Array(3).fill(expect.stringContaining(member)));
    expect(alice.told()).not.toMatch(/(NAME|ORIGIN)-WORDS/);
  });

  test("work for an offline computer waits for it, and so does its merge", async () => {
    const { alice, bob } = await twoComputers();
    await alice.client.runner.trust("bob");
    const stop = await alice.serve();
    await until(async () => (await bob.client.runner.status()).computers[0]?.online);
    await stop();
    await bob.client.tasks.create({ title: "Later" });
    expect((await bob.client.tasks.run("1", { on: "alice-pc" })).run).toMatchObject({
      state: "queued",
      waits_for: "No runner is up on alice-pc.",
    });
    expect(await bob.cli("runner", "status")).toMatch(/alice-pc +alice +offline[\s\S]*Nobody will pick up TASK-1/);
    alice.script({ command: "echo done > later.txt" });
    const stopAgain = await alice.serve();
    await bob.reaches("1", "succeeded");
    await stopAgain();
    expect((await bob.client.tasks.review("1", { diff: true })).diff.text).toContain("+done");
    await alice.client.runner.untrust("bob");
    expect(await bob.client.tasks.approve("1")).toMatchObject({ status: "awaiting_approval", merge_status: "pending" });
    await alice.serve();
    await until(async () => (await bob.client.tasks.show("1")).merge_status === "unmerged");
    expect(alice.git("ls-files")).toBe("");
    await alice.client.runner.trust("bob");
    await bob.becomes("1", "done");
    expect(alice.git("show", "main:later.txt")).toBe("done\n");
  });

  test("a run whose computer stays silent is marked lost by another, and does not go on when it is back", async () => {
    const { alice, bob } = await twoComputers();
    const held = heldReply();
    bob.script(held.step);
    await bob.client.tasks.create({ title: "Vanish", autoClaim: true });
    const runner = bob.startCli("runner", "start");
    await held.reached;
    await runner.stop("SIGKILL");
    // Its own computer moves the deadline, which stands in for the passing of time.
    const session = await openSession({ env: bob.env, cwd: bob.folder });
    onTestFinished(() => session.close());
    async function overdueBy(minutes: number) {
      const { run_id: id } = (await bob.client.runs.show("1")).run;
      const { value } = await (await session.project()).read((view) => view.record("run", id));
      const deadline = session.now() - minutes * 60;
      await force({ session }, [{ type: "record", kind: "run", id, value: { ...value, deadline } }]);
    }
    await overdueBy(10);
    await alice.client.tasks.create({ title: "Meanwhile", autoClaim: true });
    await alice.serve();
    await alice.reaches("2", "succeeded");
    expect((await alice.client.runs.show("1")).run.state).toBe("running");

    await overdueBy(16);
    await alice.reaches("1", "lost");
    expect(await alice.client.tasks.show("1")).toMatchObject({ status: "failed" });
    await bob.serve();
    await bob.reaches("1", "lost", ({ summary }) => summary?.includes("went silent"));
    expect(bob.model.requests).toHaveLength(1);
  });

  test("two runners end each of 50 tasks once, though one is killed midway", async () => {
    const { alice, bob } = await twoComputers();
    await bob.client.runner.trust({ all: true });
    const held = heldReply();
    bob.script(COMPLETE, COMPLETE, COMPLETE, held.step);
    for (let number = 1; number <= 50; number++)
      await alice.client.tasks.create({ title: `Job ${number}`, autoClaim: true });
    const runners = [alice, bob].map((computer) => computer.startCli("runner", "start"));
    await held.reached;
    await runners[1].stop("SIGKILL");
    await until(() => processesIn(bob.root).length === 0, 10_000);
    runners[1] = bob.startCli("runner", "start");
    await until(
      async () => (await alice.client.tasks.list({ status: "awaiting_approval" })).tasks.length === 50,
      200_000,
      500,
    );

    const { runs } = await alice.client.runs.list({ all: true });
    expect(new Set(runs.map(({ short_id, state }) => `${short_id.split(".")[1]} ${state}`))).toEqual(
      new Set(["1 succeeded"]),
    );
    expect(new Set(runs.map(({ computer }) => computer.name))).toEqual(new Set(["alice-pc", "bob-pc"]));
    for (const { task_id } of runs) {
      const { entries } = await alice.client.tasks.activity.list(task_id);
      expect(entries.flatMap(({ next_status }) => next_status ?? [])).toEqual([
        "todo",
        "in_progress",
        "awaiting_approval",
      ]);
    }
    const begun = [alice, bob]
      .flatMap(({ model }) => model.requests)
      .filter(({ raw }) => !raw.includes("You were interrupted"))
      .map(({ raw }) => /Job \d+/.exec(raw)[0]);
    expect(begun).toHaveLength(new Set(begun).size);
    expect(bob.told()).toContain("You were interrupted");
    for (const runner of runners)
      expect(await runner.stop()).toMatchObject({ status: 0, stdout: expect.not.stringContaining("error") });
    await until(() => [alice, bob].every(({ root }) => processesIn(root).length === 0), 5000);
  }, 240_000);
});
