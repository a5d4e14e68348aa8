import type { RunValue } from "@openmates/automation/records/run-schema";
import { textOf } from "@openmates/automation/review/record";
import { fail } from "@openmates/sdk";
import { type Base, findBase } from "../git/base.ts";
import { addedMarkers } from "../git/conflict-markers.ts";
import { diffOf } from "../git/diff.ts";
import { looksLikeCredential } from "../git/file-kinds.ts";
import { conflictNames, type MergedTree, mergeTree, replay } from "../git/merge-tree.ts";
import { messageOf, type Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { HandIn } from "./hand-in.ts";

/** The work would go somewhere other than where its review says. */
class RemoteChanged extends Error {
  readonly remote: string | null;

  constructor({ branch, remote }: Base) {
    const now = remote ? `go to ${remote}` : "stay on this computer";
    super(`The remote of ${branch} has changed since the work was handed in, so it would now ${now}. Review it again.`);
    this.remote = remote;
  }
}

/** The work and the base change the same things. */
export class Conflict extends Error {}

export class BaseUnreachable extends Error {}

function cleanTree(merged: MergedTree, branch: string): string {
  const conflicts = conflictNames(merged);
  if (conflicts.length > 0) throw new Conflict(`It conflicts with ${branch} in: ${conflicts.join(", ")}.`);
  return merged.tree;
}

/** Fetches the base. Refuses if its remote is not the one that the review shows. Release 0.1.0 stored none. */
export async function reviewedBase(repository: Repository, { run, work }: HandIn): Promise<Base> {
  const base = await findBase(repository, work.base);
  if (base.stale !== undefined) throw new BaseUnreachable(`${work.base} could not be fetched: ${base.stale}`);
  const isDropped = !base.remote && run.remote && (await repository.ask(["config", `remote.${run.remote}.url`]));
  const goneFrom = isDropped ? run.remote : !run.text && base.goneFrom;
  // What is left here of a branch that was renamed is no longer anyone's base.
  if (goneFrom)
    fail(
      "INVALID_STATE",
      `${goneFrom} no longer has ${work.base}. Reject the work, so that its next run finds the base anew.`,
    );
  if (run.text && base.remote !== run.remote) throw new RemoteChanged(base);
  return base;
}

/** What a run must record after this error, so that its next review shows where the work would go. */
export const remoteAfter = (error: unknown): Partial<RunValue> =>
  error instanceof RemoteChanged ? { remote: error.remote, forge: null } : {};

/** Release 0.1.0 handed in work without the checks that a hand-in now passes. */
async function refuseUnchecked(repository: Repository, { run, work, commit }: HandIn): Promise<void> {
  const { path: root } = new Worktree(repository, work.name);
  const added = await repository.paths(["diff-tree", "-r", "--name-only", "--diff-filter=A", "-z", work.start, commit]);
  const { files } = await diffOf(repository, work.start, commit);
  const wasBinary = new Set(run.diff?.files.flatMap(({ path, added }) => (added === null ? path : [])));
  const faults = {
    "adds conflict markers to": (await addedMarkers(repository, work.start, commit)).map(({ path }) => path),
    "adds what looks like a credential in": added.filter((path) => looksLikeCredential(root, path)),
    "was not shown as text in": files.flatMap(({ path, added }) => (added !== null && wasBinary.has(path) ? path : [])),
  };
  for (const [fault, paths] of Object.entries(faults))
    if (paths.length > 0) fail("INVALID_STATE", `It ${fault}: ${paths.join(", ")}. It must be handed in again.`);
}

/**
 * The reviewed diff as one commit whose parent the base already has. Whatever else the handed-in commit reaches stays
 * behind: a dependency's rejected work, history that the base has since dropped, or the tries that 0.1.0 kept.
 * @param onPublic - Lets it stay on dependencies that are published but not merged.
 */
export async function reviewedCommit(
  repository: Repository,
  handIn: HandIn,
  { branch, tip }: Base,
  { onPublic = false } = {},
): Promise<string> {
  const { run, work, commit, below } = handIn;
  if (!run.text) await refuseUnchecked(repository, handIn);
  const waiting: HandIn["below"] = [];
  for (const stacked of below)
    if (!stacked.isMerged && !(await repository.contains(tip, stacked.commit))) waiting.push(stacked);
  if (waiting[0] && !(await repository.contains(tip, work.start))) {
    const known = waiting.flatMap(({ commit, isPublic }) => (isPublic ? commit : []));
    const unknown = await repository.git(["rev-list", "--no-merges", "-1", work.start, "--not", tip, ...known]);
    if (onPublic && run.text && !unknown) return commit;
    fail("INVALID_STATE", `It is built on work of ${waiting[0].name} that was not merged.`);
  }
  // What is published stays as it is if it can, since a new commit starts the forge's checks over.
  const standing = run.published?.commit === commit ? run.published.head : commit;
  const [parent, ...more] = (await repository.git(["rev-parse", `${standing}^@`])).split("\n");
  const isOwn = standing !== commit || (parent === work.start && !!run.text);
  if (isOwn && parent && more.length === 0 && (await repository.contains(tip, parent))) return standing;

  const message = messageOf(textOf(run, work));
  if (await repository.contains(tip, work.start)) return repository.commit(`${commit}^{tree}`, [work.start], message);
  const tree = cleanTree(await replay(repository, work.start, commit, tip), branch);
  return repository.commit(tree, [tip], message);
}

/** The commit to merge, or undefined if the base has all of its changes. Throws if it conflicts with the base. */
export async function commitToMerge(repository: Repository, handIn: HandIn, base: Base): Promise<string | undefined> {
  if (await repository.contains(base.tip, handIn.commit)) return undefined;
  const head = await reviewedCommit(repository, handIn, base);
  const tree = cleanTree(await mergeTree(repository, base.tip, head), base.branch);
  return tree === (await repository.treeOf(base.tip)) ? undefined : head;
}
