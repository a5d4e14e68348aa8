import { fail } from "@openmates/sdk";
import { deleteRemote, pushCommit } from "./push.ts";
import type { Worktree } from "./worktree.ts";

/** A task's branch on a remote. Each hand-in replaces the last there, and nobody else's commits are ever replaced. */
export class RemoteBranch {
  readonly #worktree: Worktree;
  readonly #remote: string;
  readonly #handedIn: string[];

  /** @param runs - The task's runs on this computer. */
  constructor(worktree: Worktree, remote: string, runs: { commit: string | null }[]) {
    this.#worktree = worktree;
    this.#remote = remote;
    this.#handedIn = runs.flatMap(({ commit }) => commit ?? []);
  }

  /** Returns the name that the branch has there. */
  async push(commit: string, task: string): Promise<string> {
    const worktree = this.#worktree;
    const name = (await worktree.mark("head")) ?? (await this.#freeName(task));
    const tip = await this.#tipOf(name);
    if (tip && !(await this.#ownCommits()).includes(tip)) {
      fail(
        "INVALID_STATE",
        `The branch ${name} on ${this.#remote} has commits that were not handed in here, so it was left as it is. Merge it there, or delete it.`,
      );
    }
    // Noted first, so that a push which is cut short is recognised as ours the next time.
    await worktree.setMark("head", name);
    await worktree.setMark("pushed", [commit, tip ?? []].flat().join(" "));
    if (tip !== commit)
      await pushCommit(worktree.repository, { remote: this.#remote, branch: name, replacing: tip ?? "" }, commit);
    return name;
  }

  async delete(): Promise<void> {
    const name = (await this.#worktree.mark("head")) ?? this.#worktree.branch;
    const tip = await this.#tipOf(name).catch(() => undefined);
    if (tip && (await this.#ownCommits()).includes(tip))
      await deleteRemote(this.#worktree.repository, this.#remote, name, tip);
  }

  /** Deletes the branch on which a cloud agent worked, which holds all of its tries. */
  async deleteCloudBranch(): Promise<void> {
    const { repository, branch } = this.#worktree;
    const pulled = await this.#worktree.mark("pulled");
    if (pulled) await deleteRemote(repository, this.#remote, branch, pulled);
  }

  /** Another project's task may have the plain name, and so does the branch on which a cloud agent works. */
  async #freeName(task: string): Promise<string> {
    const { branch } = this.#worktree;
    const tip = await this.#tipOf(branch);
    return !tip || this.#handedIn.includes(tip) ? branch : `${branch}-${task.slice(-8)}`;
  }

  async #ownCommits(): Promise<string[]> {
    const marks = [await this.#worktree.mark("pushed"), await this.#worktree.mark("pulled")];
    return [...this.#handedIn, ...marks.flatMap((mark) => mark?.split(" ") ?? [])];
  }

  async #tipOf(name: string): Promise<string | undefined> {
    const ref = `refs/heads/${name}`;
    const rows = (await this.#worktree.repository.git(["ls-remote", "--", this.#remote, ref])).split("\n");
    return rows.find((row) => row.endsWith(`\t${ref}`))?.split("\t")[0];
  }
}
