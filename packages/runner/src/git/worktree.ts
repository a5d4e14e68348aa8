import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fail } from "@openmates/sdk";
import { branchOf } from "../runs/present.ts";
import type { ExecOptions } from "./exec.ts";
import type { Repository } from "./repository.ts";

const FOLDER = ".worktrees";

/** One task's worktree and branch. An agent can write anything in it, so git never finds its way from there. */
export class Worktree {
  readonly repository: Repository;
  readonly name: string;
  readonly path: string;
  readonly branch: string;

  constructor(repository: Repository, name: string) {
    this.repository = repository;
    this.name = name;
    this.path = join(repository.root, FOLDER, name);
    this.branch = branchOf(name);
  }

  /** `TASK-12`, unless that is another project's task or something of the user's own. */
  static async forTask(repository: Repository, shortId: string, task: string): Promise<Worktree> {
    const plain = new Worktree(repository, shortId);
    const owner = await plain.#mark("task");
    const free = !owner && !existsSync(plain.path) && !(await plain.tip());
    const worktree = owner === task || free ? plain : new Worktree(repository, `${shortId}-${task.slice(0, 8)}`);
    if (owner !== task) await worktree.#setMark("task", task);
    return worktree;
  }

  get exists(): boolean {
    return existsSync(join(this.path, ".git"));
  }

  tip(): Promise<string | undefined> {
    return this.repository.tipOf(`refs/heads/${this.branch}`);
  }

  async isReady(): Promise<boolean> {
    return this.exists && (await this.#mark("ready")) !== "false";
  }

  /** Checks out `commit` with no branch, so that a set-up command meets no code that nobody has reviewed. */
  async add(commit: string): Promise<void> {
    const ignore = join(dirname(this.path), ".gitignore");
    mkdirSync(dirname(ignore), { recursive: true });
    if (!existsSync(ignore)) writeFileSync(ignore, "*\n");
    if (this.exists) return;
    await this.#setMark("ready", "false");
    // Forced only so that a worktree whose folder the user deleted can be made again.
    await this.repository.git(["worktree", "add", "--quiet", "--force", "--detach", this.path, commit]);
  }

  /** Moves onto the branch, which begins at `start` unless an earlier run made it. */
  async enter(start: string): Promise<void> {
    const target = (await this.tip()) ? [this.branch] : ["--create", this.branch, "--no-track", start];
    await this.#git(["switch", "--quiet", "--discard-changes", "--no-guess", ...target]);
    await this.#setMark("ready", "true");
  }

  /** Merges `commit` as far as git can, and gives the files that are left with conflict markers. */
  async bringIn(commit: string): Promise<string[]> {
    const inside = await this.#inside();
    const env = { ...inside.env, ...(await this.repository.identity()) };
    await this.repository.attempt(["merge", "--no-commit", "--no-ff", commit], { ...inside, env });
    const unmerged = (await this.#git(["ls-files", "--unmerged", "-z"])).split("\0").filter(Boolean);
    return [...new Set(unmerged.map((row) => row.slice(row.indexOf("\t") + 1)))];
  }

  /**
   * Commits all that is not ignored, and returns the branch's tip. `git add` and `git status` would run git inside any
   * repository that the agent nested here, with the filters that its config names.
   * @param keep - A commit that the result must contain, whatever the agent did to the history.
   */
  async commitAll(message: string, keep?: string): Promise<string> {
    const { repository } = this;
    const inside = await this.#inside();
    await this.#git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      input: await this.#changedPaths(),
    });
    const tree = await this.#git(["write-tree"]);
    const heads = [await this.#git(["rev-parse", "HEAD"]), await this.tip(), keep];
    heads.push(await repository.ask(["rev-parse", "--verify", "--quiet", "MERGE_HEAD"], inside));
    const distinct = [...new Set(heads.flatMap((head) => head ?? []))];
    const parents =
      distinct.length > 1 ? (await repository.git(["merge-base", "--independent", ...distinct])).split("\n") : distinct;
    const [only] = parents;
    const unchanged = parents.length === 1 && (await repository.git(["rev-parse", `${only}^{tree}`])) === tree;
    const commit = unchanged ? (only as string) : await repository.commit(tree, parents, message);
    await repository.git(["update-ref", "-m", "openmates run", `refs/heads/${this.branch}`, commit]);
    await this.#git(["symbolic-ref", "HEAD", `refs/heads/${this.branch}`]);
    await this.#git(["merge", "--quit"]);
    return commit;
  }

  /** Removes it only if it holds nothing but `commit`. Otherwise it says why it stays. */
  async remove(commit: string): Promise<string | undefined> {
    if (!existsSync(this.path)) return undefined;
    try {
      if ((await this.#git(["rev-parse", "HEAD"])) !== commit) return "it has commits that were not reviewed";
      const staged = await this.#git(["diff-index", "--cached", "--name-only", "HEAD"]);
      if (staged || (await this.#changedPaths()).length > 0) return "it has changes or files that are not committed";
      await this.repository.git(["worktree", "remove", this.path]);
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** Deletes the branch only if it is at `commit`. Otherwise it says why it stays. */
  async deleteBranch(commit: string): Promise<string | undefined> {
    const tip = await this.tip();
    if (tip && tip !== commit) return "it has commits that were not reviewed";
    const deleted = tip && (await this.repository.attempt(["branch", "--delete", "--force", this.branch]));
    return !deleted || deleted.ok ? undefined : deleted.tail;
  }

  async #changedPaths(): Promise<Buffer> {
    const args = ["ls-files", "--modified", "--deleted", "--others", "--exclude-standard", "-z"];
    const { ok, complete, bytes, tail } = await this.repository.attempt(args, await this.#inside());
    return ok && complete
      ? bytes
      : fail("INVALID_STATE", `The changed files cannot be listed. ${tail || "There are too many."}`);
  }

  async #git(args: string[], options: Partial<ExecOptions> = {}): Promise<string> {
    return this.repository.git(args, { ...options, ...(await this.#inside()) });
  }

  /** See gitrepository-layout(5). */
  async #inside(): Promise<Pick<ExecOptions, "cwd" | "env">> {
    const common = await this.repository.commonFolder();
    const all = join(common, "worktrees");
    const own = (existsSync(all) ? readdirSync(all) : [])
      .map((name) => join(all, name))
      .find((folder) => {
        const pointer = join(folder, "gitdir");
        return existsSync(pointer) && resolve(folder, readFileSync(pointer, "utf8").trim()) === join(this.path, ".git");
      });
    if (!own) fail("INVALID_STATE", `${this.path} is not a worktree of this repository. Move it away, then try again.`);
    return { cwd: this.path, env: { GIT_DIR: own, GIT_COMMON_DIR: common, GIT_WORK_TREE: this.path } };
  }

  #mark(name: string): Promise<string | undefined> {
    return this.repository.ask(["config", "--local", `branch.${this.branch}.openmates-${name}`]);
  }

  async #setMark(name: string, value: string): Promise<void> {
    await this.repository.git(["config", "--local", `branch.${this.branch}.openmates-${name}`, value]);
  }
}
