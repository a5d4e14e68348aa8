import type { StoredRun } from "@openmates/automation/records/run";
import { fail, suggest } from "@openmates/sdk";
import { mergeTree, replay } from "./merge-tree.ts";
import { deleteRemote, pushCommit } from "./push.ts";
import type { Worktree } from "./worktree.ts";

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--recurse-submodules=no"];

interface Push {
  task: string;
  name: string;
  baseTip: string;
  /** Called only if the branch is about to change. */
  beforePush(): Promise<void>;
}

/** A task's branch on a remote. Each hand-in replaces the last there, and nobody else's commits are ever replaced. */
export class RemoteBranch {
  readonly #worktree: Worktree;
  readonly #remote: string;
  readonly #handedIn: string[];

  /** @param runs - The task's runs on this computer. */
  constructor(worktree: Worktree, remote: string, runs: Pick<StoredRun, "commit" | "published">[]) {
    this.#worktree = worktree;
    this.#remote = remote;
    this.#handedIn = runs.flatMap(({ commit, published }) => [commit ?? [], published?.head ?? []].flat());
  }

  /** The name that the branch has there, or will have. */
  async name(task: string): Promise<string> {
    return (await this.#worktree.mark("head")) ?? this.#freeName(task);
  }

  /** Leaves the branch as it is if it holds `commit`, or only an update of it. */
  async push(commit: string, { task, name, baseTip, beforePush }: Push): Promise<void> {
    const worktree = this.#worktree;
    const tip = await this.#tipOf(name);
    const holdsIt = !!tip && (await this.isUpdateOf(tip, commit, baseTip));
    if (tip && !holdsIt && !(await this.#isOwn(tip, baseTip))) {
      fail(
        "INVALID_STATE",
        `The branch ${name} on ${this.#remote} has commits that were not handed in here, so it was left as it is. Merge it there, or delete it.`,
        suggest("To hand them in", "tasks.submit", { id: task }),
      );
    }
    // Noted first, so that a push which is cut short is recognised as ours the next time.
    await worktree.setMark("remote", this.#remote);
    await worktree.setMark("head", name);
    await worktree.setMark("pushed", (holdsIt ? [tip, commit] : [commit, tip ?? []].flat()).join(" "));
    if (holdsIt) return;
    await beforePush();
    await pushCommit(worktree.repository, { remote: this.#remote, branch: name, replacing: tip ?? "" }, commit);
  }

  /** Whether `tip` is `commit`, or what a forge's "Update branch" makes of it: the same change on a newer base. */
  async isUpdateOf(tip: string, commit: string, baseTip: string): Promise<boolean> {
    if (tip === commit) return true;
    const { repository } = this.#worktree;
    if (!(await repository.tipOf(tip))) await repository.attempt([...FETCH, "--", await this.home(), tip]);
    const base = await repository.ask(["merge-base", tip, baseTip]);
    if (!base || !(await repository.contains(base, `${commit}^`))) return false;
    const added = (await repository.git(["rev-list", "--parents", tip, "--not", baseTip])).split("\n");
    const [rebased, merged] = [
      added.length === 1 && added[0] === `${tip} ${base}`,
      await repository.contains(tip, commit),
    ];
    if (rebased ? base === (await repository.tipOf(`${commit}^`)) : !merged) return false;
    // Each commit is compared, since each enters the base's history.
    for (const [id = "", ...parents] of added.map((row) => row.split(" "))) {
      if (id === commit) continue;
      const [ours, theirs] = rebased ? [commit, base] : parents;
      if (!ours || !theirs || parents.length > 2) return false;
      const { tree, conflicts } = await mergeTree(repository, ours, theirs);
      if (conflicts.length > 0 || tree !== (await repository.treeOf(id))) return false;
    }
    return true;
  }

  /** Whether `tip`, which the remote has, holds the change of `commit`: in its files, or in its history and not reverted. */
  async holdsChange(tip: string, commit: string): Promise<boolean> {
    const { repository } = this.#worktree;
    if (!(await repository.tipOf(tip))) await repository.attempt([...FETCH, "--", this.#remote, tip]);
    if (!(await repository.ask(["merge-base", tip, commit]))) return false;
    const isInHistory = await repository.contains(tip, commit);
    const { tree, conflicts } = await (isInHistory
      ? replay(repository, commit, `${commit}^`, tip)
      : mergeTree(repository, tip, commit));
    const changesNothing = conflicts.length === 0 && tree === (await repository.treeOf(tip));
    return isInHistory ? !changesNothing : changesNothing;
  }

  /** The branch's tip, fetched, if it holds commits that were not handed in here. */
  async foreignTip(name: string, fetchBase: () => Promise<string>): Promise<string | undefined> {
    const { repository } = this.#worktree;
    const remote = await this.home();
    const tip = await this.#tipOf(name, remote);
    if (!tip || (await this.#ownCommits()).includes(tip)) return undefined;
    await repository.git([...FETCH, "--", remote, `refs/heads/${name}`]);
    return (await this.#isOwn(tip, await fetchBase())) ? undefined : tip;
  }

  async delete(): Promise<void> {
    const name = (await this.#worktree.mark("head")) ?? this.#worktree.branch;
    const remote = await this.home();
    const tip = await this.#tipOf(name, remote).catch(() => undefined);
    if (tip && (await this.#ownCommits()).includes(tip))
      await deleteRemote(this.#worktree.repository, remote, name, tip);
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

  /** Where the branch was pushed, which may be a fork of the base's repository. */
  async home(): Promise<string> {
    return (await this.#worktree.mark("remote")) || this.#remote;
  }

  async #isOwn(tip: string, baseTip: string): Promise<boolean> {
    const own = await this.#ownCommits();
    if (own.includes(tip)) return true;
    for (const commit of new Set(own)) if (await this.isUpdateOf(tip, commit, baseTip)) return true;
    return false;
  }

  async #ownCommits(): Promise<string[]> {
    const marks = [await this.#worktree.mark("pushed"), await this.#worktree.mark("pulled")];
    return [...this.#handedIn, ...marks.flatMap((mark) => mark?.split(" ") ?? [])];
  }

  async #tipOf(name: string, remote = this.#remote): Promise<string | undefined> {
    const ref = `refs/heads/${name}`;
    const rows = (await this.#worktree.repository.git(["ls-remote", "--", remote, ref])).split("\n");
    return rows.find((row) => row.endsWith(`\t${ref}`))?.split("\t")[0];
  }
}
