import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent, heldReply, writeFile } from "../../../test/support/agents/index.ts";
import { serveGitHub } from "../../../test/support/github.ts";
import { lacksPrograms } from "../../../test/support/needs.ts";
import { COMPLETE, runnerComputer } from "../../../test/support/runner.ts";

async function submitted(computer, command: string, options = {}) {
  const { short_id: id } = await computer.client.tasks.create({ title: "Work", ...options });
  computer.script({ command }, COMPLETE);
  await computer.client.tasks.run(id);
  return computer.reaches(id, "succeeded");
}

describeAgent("codex", "merging", () => {
  test("a conflict loses nothing, and goes back to the same thread", async () => {
    const computer = await runnerComputer();
    const { client, git, folder } = computer;
    computer.commit("shared.txt", "old\n");
    const { commit, thread_id } = await submitted(computer, "echo agent > shared.txt");
    computer.commit("shared.txt", "person\n");
    writeFile(join(folder, "unsaved.txt"), "mine");
    expect(await computer.startCli("tasks", "approve", "1").done).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("shared.txt"),
    });
    expect(await client.tasks.show("1")).toMatchObject({ status: "in_progress", merge_status: "failed" });
    expect(git("rev-parse", "openmates/TASK-1").trim()).toBe(commit);

    computer.script({ command: "cat shared.txt; echo both > shared.txt" });
    expect((await client.tasks.run("1")).run).toMatchObject({ short_id: "TASK-1.2", thread_id });
    expect(computer.told()).toContain("<<<<<<<");
    await client.tasks.review("1");
    // What is added after the review is neither merged nor lost.
    writeFile(computer.worktree("TASK-1", "late.txt"), "late");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(readFileSync(join(folder, "shared.txt"), "utf8")).toBe("both\n");
    expect(git("status", "--porcelain") + git("ls-files")).toBe("?? unsaved.txt\nshared.txt\n");
    expect(await computer.comments("1")).toContain("stays, because it has changes or files that are not committed");
  });

  test("with no remote, a merge waits for whatever the user has not committed", async () => {
    const computer = await runnerComputer();
    const { client, git, folder } = computer;
    for (const name of ["old.txt", "other.txt"]) computer.commit(name, "old\n");
    const { commit } = await submitted(computer, "echo agent | tee old.txt new.txt");
    const [old, added] = [join(folder, "old.txt"), join(folder, "new.txt")];
    const state = () => [
      git("rev-parse", "main") + git("status", "--porcelain", "--ignored") + git("stash", "list"),
      ...[old, added].map((path) => existsSync(path) && readFileSync(path, "utf8")),
    ];
    git("config", "merge.autostash", "true");
    git("config", "branch.main.mergeOptions", "--squash");
    const obstacles = {
      edited: () => writeFile(old, "mine"),
      staged: () => git("mv", "old.txt", "moved.txt"),
      deleted: () => rmSync(old),
      untracked: () => writeFile(added, "mine"),
      ignored: () => writeFile(join(folder, ".git", "info", "exclude"), "new.txt\n"),
      rebasing: () => git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~"),
    };
    for (const [name, make] of Object.entries(obstacles)) {
      git("reset", "--hard");
      make();
      const before = state();
      expect(await client.tasks.approve("1"), name).toMatchObject({ merge_status: "failed" });
      expect(state(), name).toEqual(before);
    }
    git("rebase", "--abort");
    rmSync(added);
    writeFile(join(folder, "other.txt"), "mine");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(state()).toEqual([`${commit}\n M other.txt\n!! .worktrees/\n`, "agent\n", "agent\n"]);

    git("switch", "--create", "topic");
    const second = await submitted(computer, "touch more.txt");
    await client.tasks.approve("2");
    expect(git("rev-parse", "main", "HEAD")).toBe(`${second.commit}\n${commit}\n`);
  });

  test.skipIf(lacksPrograms("git-lfs"))("pushes the files that Git LFS holds", async () => {
    const computer = await runnerComputer({ remote: true });
    const { git, bare, bin } = computer;
    const lfs = process.env.PATH.split(delimiter).map((folder) => join(folder, "git-lfs"));
    symlinkSync(lfs.find(existsSync), join(bin, "git-lfs"));
    git("remote", "set-url", "origin", `file://${bare}`);
    git("lfs", "install", "--local");
    computer.commit(".gitattributes", "*.bin filter=lfs -text\n");
    git("push", "origin", "main");
    await submitted(computer, "echo large > model.bin");
    expect(existsSync(join(bare, "lfs"))).toBe(false);
    expect(await computer.client.tasks.approve("1")).toMatchObject({ status: "done" });
    const [, oid] = /oid sha256:(\w+)/.exec(computer.inRemote("show", "main:model.bin"));
    expect(readFileSync(join(bare, "lfs", "objects", oid.slice(0, 2), oid.slice(2, 4), oid), "utf8")).toBe("large\n");
    expect(existsSync(computer.worktree("TASK-1"))).toBe(false);
  });

  test("a pull request that is squashed on GitHub finishes its task, and an untracked file keeps its worktree", async () => {
    const computer = await runnerComputer({ remote: true });
    const github = await serveGitHub(computer);
    await computer.client.runner.configure({ deleteBranch: true, publish: true });
    await computer.serve();
    await submitted(computer, "echo one > one.txt");
    writeFile(computer.worktree("TASK-1", "notes.txt"), "mine");
    github.merge(github.pulls[0], { squash: true });
    await computer.becomes("1", "done");
    expect(readFileSync(computer.worktree("TASK-1", "notes.txt"), "utf8")).toBe("mine");
    expect(await computer.comments("1")).toContain("stays, because it has changes or files that are not committed");
    expect(computer.git("branch", "--list", "openmates/*")).toContain("TASK-1");
  });

  test("a cancelled run's commits outlast a restart, and a worktree or branch that git will not remove stays", async () => {
    const computer = await runnerComputer();
    const { client, git, worktree } = computer;
    await client.runner.configure({ deleteBranch: true });
    const stop = await computer.serve();
    const held = heldReply();
    computer.script(held.step);
    await client.tasks.create({ title: "Dropped", autoClaim: true });
    await held.reached;
    for (const message of ["One", "Two"]) git("-C", worktree("TASK-1"), "commit", "--allow-empty", "-m", message);
    git("switch", "--ignore-other-worktrees", "openmates/TASK-1");
    await client.tasks.cancel("1");
    await computer.reaches("1", "stopped", ({ ended_at }) => ended_at !== null);
    await stop();
    await computer.serve();

    await submitted(computer, "touch two.txt");
    git("worktree", "lock", worktree("TASK-2"));
    await client.tasks.approve("2");
    await computer.becomes("2", "done");
    expect(await computer.comments("2")).toMatch(/stays, because .*locked/);
    expect(existsSync(worktree("TASK-2", "two.txt"))).toBe(true);
    expect(git("log", "--format=%s", "openmates/TASK-1")).toBe("Two\nOne\nStart\n");
  });

  test("stacked work starts before its dependency is merged, and merges after it", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, inRemote } = computer;
    await client.runner.configure({ publish: true });
    await computer.serve({ stack: true });
    await submitted(computer, "echo one > one.txt");
    expect(await computer.comments("1")).toContain("was pushed, but there is no pull request");
    computer.script({ command: "cp one.txt two.txt" });
    await client.tasks.create({ title: "On top", dependsOn: "1", autoClaim: true });
    await computer.reaches("2", "succeeded");
    expect((await client.tasks.review("2")).diff.files.map(({ path }) => path)).toEqual(["two.txt"]);
    expect(inRemote("ls-tree", "--name-only", "openmates/TASK-2")).toBe("one.txt\ntwo.txt");
    expect(await computer.cli("tasks", "approve", "2")).toContain("merge pending");
    expect(inRemote("ls-tree", "--name-only", "main")).toBe("");
    await client.tasks.approve("1");
    await computer.becomes("2", "done");
    expect(inRemote("ls-tree", "--name-only", "main")).toBe("one.txt\ntwo.txt");
  });

  test("runs no hook of the agent's, and leaves the user's own branch of that name alone", async () => {
    const computer = await runnerComputer();
    const { git, root, client } = computer;
    git("config", "core.hooksPath", "hooks");
    git("branch", "openmates/TASK-1");
    const hooks = `mkdir hooks; for name in pre-commit post-commit reference-transaction post-index-change; do printf '#!/bin/sh\\ntouch ${root}/ran\\n' > hooks/$name; done; chmod +x hooks/*`;
    const run = await submitted(computer, hooks);
    expect(run.branch).toMatch(/^openmates\/TASK-1-[0-9a-f]{8}$/);
    expect(existsSync(join(root, "ran"))).toBe(false);
    await client.tasks.cancel("1");
    expect(git("rev-parse", run.branch, "openmates/TASK-1")).toBe(`${run.commit}\n${git("rev-parse", "main")}`);
  });
});
