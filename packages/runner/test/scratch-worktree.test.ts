import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ScratchWorktree } from "../src/git/scratch-worktree.ts";
import { realGit } from "./real-git.ts";

async function stored() {
  const { sh, task } = realGit("mkdir deep; echo two > deep/b.txt");
  const { repository } = await task();
  /** Checks out the newest commit, runs a command in it, and stores it. */
  async function use(command: string) {
    const [scratch, tip] = [new ScratchWorktree(repository, "scratch"), sh("git rev-parse HEAD")];
    await scratch.checkOut(tip, tip);
    const printed = sh(command, scratch.path);
    await scratch.store();
    return printed;
  }
  return { sh, use, repository };
}

test("a stored checkout is out of sight, and its next use writes only what differs", async () => {
  const { sh, use } = await stored();
  await use("touch -t 200001010000 deep");
  expect(sh("git worktree list; ls -A .worktrees; git status --porcelain; git fsck")).not.toContain("scratch");
  sh("echo new > a.txt; git commit -am New; git worktree prune; git gc --quiet --prune=now");
  expect(await use("cat a.txt; find deep -type d -mtime +365; git status --porcelain")).toBe("new\ndeep");
});

test.for([
  ["attributes", "echo '*.txt eol=crlf' > .gitattributes; git add .; git commit -m Ends", "wc -c < a.txt", "5"],
  ["settings", "git config core.autocrlf true", "wc -c < a.txt", "5"],
  ["sparse patterns", "git sparse-checkout set other", "ls", "a.txt"],
  ["files", "rm -r .git/openmates/checkout/*/files", "cat a.txt", "one"],
  ["record", "rm -r .git/openmates/checkout/*/git", "cat a.txt", "one"],
  [
    "index",
    "for one in .git/openmates/checkout/*/git/*; do touch $one/index.lock $one/locked; done",
    "cat a.txt",
    "one",
  ],
])("a stored checkout is made anew after a change to its %s", async ([, change, look, expected]) => {
  const { sh, use } = await stored();
  await use("");
  sh(change);
  expect(await use(look)).toBe(expected);
});

test("a removed worktree is deleted whole, with what an earlier removal left, and a locked one stays", async () => {
  const { sh, task } = realGit("echo cache > .gitignore");
  const { repository, worktree, tip, inside } = await task();
  inside(
    "mkdir -p cache/in; touch cache/in/file; chmod -R a-w cache; ln -s $ROOT/repo cache.link; git worktree lock .",
  );
  await expect(worktree.discard()).rejects.toThrow("locked");
  inside("git worktree unlock .");
  sh("mkdir -p .git/openmates/trash/old/0; touch -t 200001010000 .git/openmates/trash/old");
  await worktree.discard();
  expect([existsSync(worktree.path), readdirSync(join(repository.common, "openmates/trash"))]).toEqual([false, []]);
  expect(sh("git worktree list | wc -l; git rev-parse HEAD; cat a.txt")).toBe(`1\n${tip}\none`);
});
