import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { need, SANDBOX } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { findBase } from "../src/git/base.ts";
import { noteSetUp } from "../src/git/left-out.ts";
import { Repository } from "../src/git/repository.ts";
import { updateSubmodules } from "../src/git/submodules.ts";
import { Worktree } from "../src/git/worktree.ts";

/** A scratch home with a repository in `repo`. `script` finishes the repository, and what it leaves is committed. */
export function realGit(script = "", init = "") {
  need("git", ...SANDBOX);
  const root = scratchFolder();
  const [home, folder] = [join(root, "home"), join(root, "repo")];
  mkdirSync(home);
  const settings = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n";
  writeFileSync(join(home, ".gitconfig"), settings);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    OPENMATES_NO_BACKGROUND: "1",
    ROOT: root,
  };
  const sh = (command: string, cwd = folder) =>
    execFileSync("/bin/sh", ["-ec", command], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  sh(
    `git init ${init} repo; cd repo; echo one > a.txt\n${script}\ngit add -A; git commit --allow-empty -m Start`,
    root,
  );

  /** A task's worktree, made as a run makes it. */
  async function task({ at = folder, setup = "", name = "TASK-1", worktrees = undefined } = {}) {
    const repository = new Repository(at, env, { worktrees });
    const { tip } = await findBase(repository, undefined);
    const worktree = new Worktree(repository, name);
    await worktree.add(tip);
    const problems = await updateSubmodules(worktree, tip);
    const inside = (command: string) => sh(command, worktree.path);
    inside(setup);
    await noteSetUp(worktree);
    await worktree.enter(tip);
    const scope = { start: tip, included: [] };
    const changesOf = (commit: string) =>
      sh(`git -c core.quotePath=false diff-tree -r --name-status ${tip} ${commit}`, repository.root)
        .split("\n")
        .flatMap((row) => row.replace("\t", " ") || []);
    /** Does an agent's work, and commits it. */
    async function work(command: string) {
      inside(command);
      const saved = await worktree.save(scope, tip);
      const named = saved.leftOut.map(({ reason, path }) => `${reason} ${path}`).sort();
      return { ...saved, changes: changesOf(saved.commit), named };
    }
    return { repository, worktree, tip, scope, problems, inside, work, changesOf };
  }
  return { root, folder, env, sh, task };
}
