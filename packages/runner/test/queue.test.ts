import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { until } from "../../../test/support/runner.ts";
import { admit } from "../../../test/support/team.ts";
import { scriptedComputer } from "./scripted-computer.ts";

/** Every `*.test` names a file that must be there. */
const CHECK = 'for t in *.test; do [ ! -e $t ] || [ -e "$(cat $t)" ] || { echo "$t misses $(cat $t)"; exit 1; }; done';

/** Its set-up command runs `hook` before each check of a merged tree, outside the sandbox. */
async function checkingComputer(options = {}) {
  const computer = await scriptedComputer(options);
  const [hook, journal] = [join(computer.root, "hook"), join(computer.root, "checks")];
  for (const file of [hook, journal]) writeFile(file, "");
  const setup = `case $PWD in */landing.*) echo x >> ${journal}; . ${hook};; esac`;
  await computer.client.runner.configure({ check: CHECK, setup });
  return {
    ...computer,
    beforeCheck: (script: string) => writeFile(hook, script),
    once: (script: string) => writeFile(hook, `: > ${hook}; ${script}`),
    checks: () => readFileSync(journal, "utf8").length / 2,
    landed: () => computer.inRemote("log", "--first-parent", "--reverse", "--format=%s", "main").match(/TASK-\d+/g),
    runsOf: async (id: string) => (await computer.client.runs.list({ task: id })).runs,
  };
}

test("work that is red only as merged goes back to its agent, and its review shows what has changed", async () => {
  const computer = await checkingComputer();
  const { client, submitted, filesOn } = computer;
  computer.pushed("old", "code\n");
  await submitted("1", "mv old new");
  const { commit } = await submitted("2", "echo old > a.test; echo same > kept");
  const { status, stderr } = await computer.startCli("tasks", "approve", "1", "2").done;
  expect([status, stderr]).toEqual([1, expect.stringMatching(/TASK-2 was not merged.*went back.*tasks run TASK-2/s)]);
  expect(filesOn("main")).toBe("new");
  // One for the first. The second is checked twice, and then the base alone.
  expect(computer.checks()).toBe(4);
  expect(await computer.comments("2")).not.toContain("misses old");
  expect(readdirSync(computer.worktree("")).sort()).toEqual([".gitignore", "TASK-2"]);

  computer.does("2", "ls new > a.test");
  expect((await client.tasks.run("2")).run).toMatchObject({ state: "succeeded" });
  expect(computer.lastPrompt()).toContain("> a.test misses old");
  const review = await client.tasks.review("2", { sinceApproval: true });
  expect(review).toMatchObject({ merge: { state: "unmerged" }, diff: { files: { length: 2 } } });
  expect(review.since_approval).toMatchObject({ commit, diff: { files: [{ path: "a.test" }] } });
  expect(await computer.cli("tasks", "review", "2", "--since-approval")).toContain("-old\n+new");
  expect(await client.tasks.approve("2")).toMatchObject({ status: "done" });
  expect(filesOn("main")).toBe("a.test\nkept\nnew");
}, 60_000);

test("review warns of a conflict, which goes back three times and then waits for a person", async () => {
  const computer = await scriptedComputer();
  const { client } = computer;
  await computer.submitted("1", "echo agent > shared");
  for (const time of [1, 2, 3]) {
    computer.pushed("shared", `person ${time}\n`);
    expect((await client.tasks.review("1")).conflicts).toEqual(["shared"]);
    expect(await client.tasks.approve("1")).toMatchObject({ status: "in_progress", not_merged: { failed: true } });
    await client.tasks.run("1");
    expect(computer.lastPrompt()).toContain('conflict markers in: ["shared"]');
  }
  computer.pushed("shared", "person 4\n");
  expect(await computer.cli("tasks", "review", "1")).toContain("no longer merges cleanly");
  expect((await client.inbox()).items).toMatchObject([{ detail: "It no longer merges cleanly into main." }]);
  expect(await client.tasks.approve("1")).toMatchObject({
    status: "awaiting_approval",
    not_merged: { failed: true, message: expect.stringContaining("the limit") },
  });
}, 60_000);

test("a flaky check and a lost race are tried again, in the order of approval and dependencies", async () => {
  const computer = await checkingComputer();
  const { client, git, folder } = computer;
  for (const id of ["1", "2", "3", "4"]) await computer.submitted(id, `touch file${id}`);
  await client.tasks.edit("3", { dependsOn: "1" });
  expect((await client.tasks.approve("3")).not_merged).toMatchObject({
    failed: false,
    message: expect.stringContaining("after TASK-1"),
  });
  computer.once("echo nothing > flaky.test");
  await client.tasks.approve("4");
  expect(computer.checks()).toBe(2);
  git("pull", "origin", "main");
  computer.commit("person", "pushed during the check");
  computer.once(`git -C ${folder} push --quiet origin main`);
  await client.tasks.approve(["2", "1"]);
  expect(computer.landed()).toEqual(["TASK-4", "TASK-2", "TASK-1", "TASK-3"]);
  expect(computer.checks()).toBe(6);
  expect(computer.filesOn("main")).toBe("file1\nfile2\nfile3\nfile4\nperson");
}, 60_000);

test("a red base pauses the queue and rewrites nothing, until it is mended", async () => {
  const computer = await checkingComputer();
  const { client, submitted } = computer;
  await submitted("1", "touch one");
  await submitted("2", "echo agent > shared");
  computer.pushed("a.test", "absent\n");
  await submitted("3", "touch absent");
  const { status, stderr } = await computer.startCli("tasks", "approve", "1").done;
  expect([status, stderr]).toEqual([1, expect.stringContaining("The queue is paused")]);
  expect((await client.inbox()).items).toContainEqual(expect.objectContaining({ kind: "queue_paused" }));
  expect(await computer.cli("tasks", "queue")).toContain("a.test misses absent");
  const checks = computer.checks();
  await client.tasks.queue({ retry: true });
  expect(computer.checks()).toBe(checks + 3);

  await client.tasks.approve("2");
  expect((await client.tasks.queue()).items).toMatchObject([{ state: "paused" }, { state: "paused", position: 2 }]);
  expect([await computer.runsOf("1"), await computer.runsOf("2")].flat()).toHaveLength(2);
  await client.tasks.approve("3");
  expect(computer.landed()).toEqual(["TASK-3", "TASK-1", "TASK-2"]);
  expect((await client.inbox()).items).toEqual([]);
}, 60_000);

test("work that is rejected during its check does not land, and comes back on the newest base", async () => {
  const computer = await checkingComputer();
  const { client } = computer;
  await computer.submitted("1", "touch one");
  computer.pushed("later", "by a person");
  computer.once("sleep 30");
  const approving = client.tasks.approve("1");
  await until(() => computer.checks() === 1);
  await client.tasks.reject("1", { message: "On second thoughts" });
  expect(await approving).toMatchObject({ status: "in_progress", not_merged: { failed: true } });
  expect(computer.filesOn("main")).toBe("later");
  await client.tasks.run("1");
  expect(existsSync(computer.worktree("TASK-1", "later"))).toBe(true);
}, 60_000);

test("what set-up prints never reaches the agent, and a left-out file does not help the check", async () => {
  const computer = await checkingComputer();
  const { client } = computer;
  await computer.submitted("1", "touch one");
  await computer.submitted("2", "echo KEY=1 > .env; echo .env > a.test");
  computer.beforeCheck("[ ! -e one ] || { echo a-secret-token; exit 1; }");
  expect(await client.tasks.approve(["1", "2"])).toMatchObject([
    { status: "awaiting_approval", merge_status: "failed" },
    { status: "in_progress" },
  ]);
  expect((await client.tasks.review("1")).merge.error).toContain("a-secret-token");
  await client.tasks.reject("1", { message: "Again" });
  await client.tasks.run("1");
  expect(computer.lastPrompt() + (await computer.comments("1"))).not.toContain("a-secret-token");
}, 60_000);

test("a commit that is taken off a local base during the check does not come back", async () => {
  const computer = await checkingComputer({ remote: false });
  await computer.submitted("1", "touch one");
  computer.commit("secret", "dropped");
  computer.once(`git -C ${computer.folder} reset --quiet --hard HEAD~`);
  expect(await computer.client.tasks.approve("1")).toMatchObject({ status: "done" });
  expect(computer.git("ls-files")).toBe("one\n");
}, 60_000);

test("a check that never ends is ended at the time limit, and a missing submodule stops the merge", async () => {
  const { client, submitted, git, pushed, filesOn } = await scriptedComputer();
  for (const id of ["1", "2"]) await submitted(id, `touch file${id}`);
  await client.runner.configure({ check: "sleep 600" });
  await client.runner.limits({ minutes: 0.002 });
  expect((await client.tasks.approve("1")).not_merged.failed).toBe(true);
  expect((await client.tasks.queue()).items).toMatchObject([
    { state: "paused", output: expect.stringContaining("did not end within 0.002 min") },
  ]);
  await client.tasks.cancel("1");

  await client.runner.configure({ check: "true" });
  await client.runner.limits({ minutes: 60 });
  pushed(".gitmodules", '[submodule "lib"]\npath = lib\nurl = ../gone\n');
  git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  git("commit", "-m", "Submodule");
  git("push", "origin", "main");
  expect((await client.tasks.approve("2")).not_merged.message).toContain("submodule lib could not be checked out");
  expect(filesOn("main")).not.toContain("file");
  git("config", "submodule.lib.update", "none");
  expect(await client.tasks.approve("2")).toMatchObject({ status: "done" });
}, 60_000);

test("a runner sits out a remote that is away", async () => {
  const computer = await scriptedComputer();
  const { client, bare } = computer;
  await computer.submitted("1", "touch one");
  await computer.serve();
  renameSync(bare, `${bare}.away`);
  expect((await client.tasks.approve("1")).not_merged).toMatchObject({
    failed: false,
    message: expect.stringContaining("not appear to be a git repository"),
  });
  renameSync(`${bare}.away`, bare);
  await computer.becomes("1", "done");
}, 60_000);

test("a task whose work was sent back and never handed in again is done only by skipping its merge", async () => {
  const { client, submitted, filesOn } = await scriptedComputer();
  await submitted("1", "touch one");
  await client.tasks.reject("1", { message: "More" });
  await client.runs.stop("1");
  await expect(client.tasks.done("1")).rejects.toThrow("not merged");
  await client.tasks.submit("1");
  await expect(client.tasks.approve("1")).rejects.toMatchObject({ next: { input: { skipMerge: true } } });
  expect(await client.tasks.approve("1", { skipMerge: true })).toMatchObject({ status: "done" });
  expect(filesOn("main")).toBe("");
}, 60_000);

test("work that a failed run left in its worktree keeps its task from being done, and no work does not", async () => {
  const { client, does, filesOn } = await scriptedComputer();
  for (const [id, script] of Object.entries({ 1: "touch one; exit 1", 2: "exit 1" })) {
    does(id, script);
    await client.tasks.create({ title: "Work" });
    expect((await client.tasks.run(id)).run.state).toBe("failed");
  }
  expect(await client.tasks.done("2")).toMatchObject({ status: "done" });
  await expect(client.tasks.done("1")).rejects.toThrow("not merged");
  does("1", "");
  await client.runs.retry("1");
  expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
  expect(filesOn("main")).toBe("one");
}, 60_000);

test("two computers land in the order of approval, an offline one holds nobody up, and a send-back needs consent", async () => {
  const relay = await serveRelay();
  const [alice, bob] = [await checkingComputer({ name: "alice" }), await scriptedComputer({ name: "bob" })];
  await alice.cli("relay", "use", relay.url, "--token", relay.token);
  await admit(alice, bob);
  await bob.client.projects.link((await bob.client.projects.list()).projects.at(-1).project_id);
  bob.git("remote", "set-url", "origin", alice.bare);
  await bob.client.agents.configure("command", {
    command: ["/bin/sh", "-c", "echo bob > $(basename $PWD); echo TASK_COMPLETE"],
  });
  await bob.client.runner.configure({ agent: "command", reports: false });
  await alice.client.runner.trust({ member: "bob", merge: true });
  await alice.submitted("1", "touch one");
  for (const id of ["2", "3"]) await bob.submitted(id, "");
  await alice.submitted("4", "echo alice > TASK-3");
  await alice.submitted("5", "touch five");
  await bob.submitted("6", "");

  await bob.client.tasks.approve("1");
  expect((await bob.client.tasks.queue()).items).toMatchObject([
    { reason: expect.stringContaining("alice-pc, where no runner is up") },
  ]);
  expect(await bob.client.tasks.approve("2")).toMatchObject({ status: "done" });

  const gate = join(alice.root, "gate");
  writeFile(gate, "");
  alice.once(`while [ -e ${gate} ]; do sleep 0.1; done`);
  await Promise.all([alice.serve(), bob.serve()]);
  await until(async () => alice.checks() === 1 && (await bob.client.tasks.queue()).items[0].state === "landing");
  expect((await bob.client.tasks.approve("3")).not_merged.message).toContain("after TASK-1");
  await bob.client.tasks.approve("4", { message: "Words that Alice has not approved" });
  rmSync(gate);
  await alice.reaches("4", "needs_approval");
  expect(alice.landed()).toEqual(["TASK-2", "TASK-1", "TASK-3"]);

  // Work that holds others up for as long as a run may take is passed over.
  writeFile(gate, "");
  alice.once(`while [ -e ${gate} ]; do sleep 0.1; done`);
  await bob.client.runner.limits({ minutes: 0.001 });
  await bob.client.tasks.approve(["5", "6"]);
  await until(async () => alice.landed().includes("TASK-6"));
  expect(alice.landed()).not.toContain("TASK-5");
  rmSync(gate);
  await until(async () => alice.landed().includes("TASK-5"));
}, 60_000);
