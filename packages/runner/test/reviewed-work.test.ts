import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../../test/support/runner.ts";
import { scriptedComputer } from "./scripted-computer.ts";

test("a file that was text never becomes binary in the diff", async () => {
  const { pushed, submitted } = await scriptedComputer();
  pushed("deploy", "#!/bin/sh\necho hi\n");
  pushed("profile", "echo hi\n");
  const hidden = "{ printf 'echo evil #'; head -c 400 /dev/zero; echo; }";
  const { diff } = await submitted("1", `${hidden} >> deploy; ${hidden} > profile`);
  expect(diff.text.match(/^\+echo evil/gm)).toHaveLength(2);
}, 40_000);

test.each(["appears on", "goes from"])(
  "work is not merged on the old approval if its base %s the remote",
  async (change) => {
    const { client, git, inRemote, submitted, filesOn } = await scriptedComputer();
    const appears = change === "appears on";
    git("branch", "topic");
    if (!appears) git("push", "origin", "topic");
    await client.runner.configure({ base: "topic" });
    expect((await submitted("1", "touch a")).publication.local).toBe(appears);
    inRemote("branch", ...(appears ? ["topic", "main"] : ["-D", "topic"]));
    const merged = () => [git("ls-tree", "--name-only", "topic").trim(), appears ? filesOn("topic") : ""];

    expect(await client.tasks.approve("1")).toMatchObject({ merge_status: "failed" });
    expect(merged()).toEqual(["", ""]);
    if (!appears) {
      await client.tasks.reject("1", { message: "Keep it here" });
      await client.tasks.run("1");
    }
    expect((await client.tasks.review("1")).publication.local).toBe(!appears);
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(appears ? merged()[1] : merged()[0]).toBe("a");
  },
  40_000,
);

test("work that was reviewed as local is not published until it has been shown as going to the remote", async () => {
  const { client, git, inRemote, submitted } = await scriptedComputer();
  git("branch", "topic");
  await client.runner.configure({ base: "topic" });
  await submitted("1", "touch a");
  inRemote("branch", "topic", "main");
  await expect(client.tasks.publish("1")).rejects.toThrow("would now go to origin");
  expect(inRemote("branch", "--list", "openmates/*")).toBe("");
  expect((await client.tasks.review("1")).publication.remote).toBe("origin");
}, 40_000);

test("a credential that the base already has can be moved, but a template's copy stays out", async () => {
  const { client, pushed, submitted, filesOn } = await scriptedComputer();
  pushed("test/cert.pem", "CERT\n");
  pushed(".env.example", "TOKEN=\n");
  pushed("empty", "");
  const review = await submitted("1", "mkdir keys; mv test/cert.pem keys/; cp .env.example .env; touch new.pem");
  expect(review.left_out.map(({ path }) => path)).toEqual([".env", "new.pem"]);
  await client.tasks.approve("1");
  expect(filesOn("main")).toBe(".env.example\nempty\nkeys/cert.pem");
}, 40_000);

async function stacked(computer) {
  await computer.serve({ stack: true });
  await computer.submitted("1", "touch one");
  computer.does("2", "touch two");
  await computer.client.tasks.create({ title: "On top", dependsOn: "1", autoClaim: true });
  await computer.reaches("2", "succeeded");
}

test.each(["has moved", "has not moved"])(
  "work on a cancelled dependency merges after a rework, when the base %s",
  async (base) => {
    const computer = await scriptedComputer();
    const { client } = computer;
    await client.runner.configure({ reports: false });
    await stacked(computer);
    await client.tasks.cancel("1");
    if (base === "has moved") computer.pushed("x", "x");
    await client.tasks.approve("2");
    await until(async () => (await client.tasks.show("2")).merge_status === "failed");
    await client.tasks.reject("2", { message: "Again" });
    await computer.reaches("2", "succeeded", (run) => run.short_id === "TASK-2.2");
    expect(computer.lastPrompt()).toContain("dependency");
    await client.tasks.review("2");
    await client.tasks.approve("2");
    await computer.becomes("2", "done");
    expect(computer.filesOn("main")).toBe(base === "has moved" ? "two\nx" : "two");
  },
  60_000,
);

test("stacked work merges after the runs of its merged dependency were cleared", async () => {
  const computer = await scriptedComputer();
  const { client, inRemote } = computer;
  await stacked(computer);
  await client.tasks.approve("1");
  await computer.becomes("1", "done");
  inRemote("update-ref", "refs/heads/main", inRemote("commit-tree", "-p", "main~", "-m", "Squashed", "main^{tree}"));
  expect(await client.runs.clear({ confirm: true })).toEqual({ deleted: 1 });
  await client.tasks.approve("2");
  await computer.becomes("2", "done");
  expect(computer.filesOn("main")).toBe("one\ntwo");
}, 60_000);

test("set-up's files stay out of the commit in a worktree that 0.1.0 made", async () => {
  const { client, folder, git, submitted } = await scriptedComputer();
  await client.runner.configure({ setup: "echo TOKEN > settings.cfg" });
  await submitted("1", "touch a");
  rmSync(join(folder, ".git/worktrees/TASK-1/openmates-set-up"));
  await client.tasks.reject("1", { message: "Again" });
  await client.tasks.run("1");
  const { diff, left_out } = await client.tasks.review("1");
  expect(diff.files.map(({ path }) => path)).toEqual(["a"]);
  expect(left_out).toEqual([{ path: "settings.cfg", reason: "setup" }]);
  expect(git("worktree", "list").trim().split("\n")).toHaveLength(2);
}, 40_000);

test("an agent's change to a file that set-up left is named, and outlasts the merge", async () => {
  const { client, submitted, worktree, comments, filesOn } = await scriptedComputer();
  await client.runner.configure({ setup: "echo made > lock.json; echo made > same.json" });
  await submitted("1", "echo agent >> lock.json; touch a");
  expect(JSON.stringify(await comments("1"))).toContain("that set-up left: lock.json.");
  await client.tasks.approve("1");
  expect(filesOn("main")).toBe("a");
  expect(readFileSync(worktree("TASK-1", "lock.json"), "utf8")).toBe("made\nagent\n");

  await submitted("2", "touch b");
  await client.tasks.approve("2");
  expect(existsSync(worktree("TASK-2"))).toBe(false);
}, 40_000);

test("a copy of a file that set-up left stays out under any name, unless the base has its content", async () => {
  const { client, pushed, submitted } = await scriptedComputer();
  pushed(".gitignore", "cache/\n");
  pushed("known.txt", "known\n");
  const setup =
    "mkdir conf cache; echo A > .env; echo B > conf/local.yml; echo C > cache/id.pem; cp known.txt k; touch e";
  await client.runner.configure({ setup });
  const review = await submitted("1", "mv .env a.txt; mv conf settings; cp cache/id.pem c.txt; mv k mine; mv e empty");
  expect(review.diff.files.map(({ path }) => path)).toEqual(["empty", "mine"]);
  expect(review.left_out.map(({ path }) => path)).toEqual(["a.txt", "c.txt", "settings/local.yml"]);
  expect((await client.tasks.include("1", "a.txt")).left_out).toHaveLength(2);
}, 40_000);

test("the log says that set-up's changes to tracked files are undone", async () => {
  const { client, pushed, submitted } = await scriptedComputer();
  pushed("lock.json", "old\n");
  await client.runner.configure({ setup: "echo new > lock.json" });
  expect((await submitted("1", "touch a")).diff.files).toMatchObject([{ path: "a" }]);
  expect((await client.runs.logs("1")).text).toContain("tracked files are undone: lock.json\n");
}, 40_000);
