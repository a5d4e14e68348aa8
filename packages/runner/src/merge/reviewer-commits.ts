import { orderIntent, type StoredRun } from "@openmates/automation/records/run";
import { lastPublished, runsOn } from "@openmates/automation/review/moved-branch";
import { textOf } from "@openmates/automation/review/record";
import { uploadDiff } from "@openmates/automation/runs/blobs";
import type { CheckResult, CommitText } from "@openmates/automation/types";
import { fail, shorten } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import { findBase } from "../git/base.ts";
import { addedMarkers } from "../git/conflict-markers.ts";
import { diffOf } from "../git/diff.ts";
import { findLeftOut, nameLeftOut } from "../git/left-out.ts";
import { combine, replay, requireClean } from "../git/merge-tree.ts";
import { messageOf, type Repository } from "../git/repository.ts";
import { leftOutOf } from "../git/staging.ts";
import { repairSubmodules } from "../git/submodules.ts";
import { Worktree } from "../git/worktree.ts";
import type { Runtime } from "../runs/runtime.ts";
import { runInSandbox } from "../runs/sandbox.ts";
import { movedTip, pushedTip } from "./moved-branch.ts";
import type { Outcome } from "./orders.ts";

const OUTPUT_CHARACTERS = 3000;

const named = (paths: string[]): string => shorten(paths.join(", "), 1000);
const pathsIn = async (worktree: Worktree, ...args: string[]): Promise<string[]> =>
  (await worktree.git(args)).split("\0").filter(Boolean);

/** The check runs in the worktree, so that must hold the branch as it is committed. */
async function requireCommitted(worktree: Worktree): Promise<string> {
  const { path, branch } = worktree;
  const tip = await worktree.tip();
  if (!tip || !worktree.exists || (await worktree.git(["rev-parse", "HEAD"])) !== tip)
    fail("INVALID_STATE", `The branch ${branch} must be checked out in ${path}, where it is checked.`);
  const staged = await pathsIn(worktree, "diff-index", "--cached", "--name-only", "-z", "HEAD");
  const changed = [...new Set([...staged, ...(await pathsIn(worktree, "ls-files", "--modified", "-z"))])];
  if (changed.length > 0)
    fail("INVALID_STATE", `${path} has changes that are not committed: ${named(changed)}. Commit or discard them.`);
  return tip;
}

interface Pushed {
  pushed: string;
  /** What the branch there held when it was published. */
  from: string;
}

/**
 * Brings pushed commits to the branch and its worktree, as a pull would.
 * If a later hand-in has replaced what was published, only the change since then is taken.
 */
async function pull(worktree: Worktree, tip: string, { pushed, from }: Pushed, baseTip: string): Promise<string> {
  const { repository, branch } = worktree;
  const problem = "The commits on the branch here conflict with those that were pushed";
  const message = "Merge the pushed commits";
  const merge = (other: string): Promise<string> => combine(repository, [tip, other], message, problem);
  const applyChange = async (): Promise<string> => {
    // What was published may have been moved onto a newer base than the branch here has.
    const onto = await merge(await repository.git(["merge-base", from, baseTip]));
    return repository.draft(
      requireClean(await replay(repository, from, pushed, onto), problem),
      [onto, pushed],
      message,
    );
  };
  const head = await ((await repository.contains(tip, from)) ? merge(pushed) : applyChange());
  await worktree.git(["update-index", "-q", "--ignore-submodules", "--refresh"]);
  await worktree.git(["read-tree", "-m", "-u", tip, head]);
  await repository.inTurn(() => repository.git(["update-ref", `refs/heads/${branch}`, head, tip]));
  return head;
}

/** The commits become one, so their authors are named in its message. */
async function withCoAuthors(repository: Repository, text: CommitText, range: string[]): Promise<CommitText> {
  const authors = await repository.git(["log", "--no-merges", "--format=Co-authored-by: %an <%ae>", ...range, "--"]);
  const trailers = [...new Set(authors.split("\n"))].filter((trailer) => trailer && !text.body.includes(trailer));
  if (trailers.length === 0) return text;
  const gap = /^Co-authored-by: /.test(text.body.split("\n").at(-1) ?? "") ? "\n" : "\n\n";
  return { ...text, body: text.body + gap + trailers.join("\n") };
}

async function passCheck(runtime: Runtime, { path, repository }: Worktree): Promise<CheckResult | null> {
  const { check: command } = runtime.settings;
  if (!command) return null;
  const { minutes } = runtime.limits;
  const limit = AbortSignal.timeout(Math.ceil(minutes * 60_000));
  const where = { folder: path, repository: repository.root, signal: AbortSignal.any([runtime.signal, limit]) };
  const { passed, output } = await runInSandbox(runtime, command, where).catch((error) =>
    limit.aborted ? fail("INVALID_STATE", `The check did not end within ${minutes} min.`) : Promise.reject(error),
  );
  if (!passed) fail("INVALID_STATE", `The check does not pass: ${command}\n\n${output.slice(-OUTPUT_CHARACTERS)}`);
  return { command, passed, output };
}

/**
 * Makes a new hand-in of the commits that people have added to a run's branch, here or where it is published.
 * No approval of the old commit covers the new one.
 * @param authorise - Throws unless whoever asked may have those commits shown to every member.
 */
export async function handInCommits(runtime: Runtime, run: StoredRun, authorise: () => void): Promise<Outcome> {
  const { work } = run;
  const runs = await runtime.project.readLocal((view) => runsOn(view, run.task, run.computer));
  const published = lastPublished(runs);
  const repository = repositoryOf(runtime, run);
  const [moved, pushed] = [await movedTip(repository, run), await pushedTip(repository, run, runs)];
  if (!work || !(moved || pushed)) return { run: { branchMoved: false } };
  authorise();
  const worktree = new Worktree(repository, work.name);
  const local = await requireCommitted(worktree);
  const base = await repository.inTurn(() => findBase(repository, work.base));
  const tip = pushed && published ? await pull(worktree, local, { pushed, from: published.head }, base.tip) : local;
  const start = await worktree.startOf([tip], work.start, base.tip);
  const marked = (await addedMarkers(repository, start, tip)).filter(({ blob }) => !work.fixtures.includes(blob));
  if (marked.length > 0)
    fail("INVALID_STATE", `The branch adds conflict markers to: ${marked.map(({ path }) => path).join(", ")}`);
  const scope = { start, included: work.included };
  // `git add -A` sweeps in what set-up left, such as a key.
  const swept = nameLeftOut([...(await findLeftOut(worktree, scope, [])).values()]);
  if (swept.length > 0) {
    const paths = swept.map(({ path }) => path);
    const note = `The branch has files that set-up left or that look like credentials: ${named(paths)}. Take them out of it, or include them first.`;
    const leftOut = [...run.leftOut.filter(({ path }) => !paths.includes(path)), ...swept];
    return { run: { leftOut }, note, error: note };
  }
  let check: CheckResult | null;
  try {
    check = await passCheck(runtime, worktree);
  } finally {
    await repairSubmodules(worktree);
  }

  const own = [start, run.commit, published?.head].flatMap((commit) => commit ?? []);
  const text = await withCoAuthors(repository, textOf(run, work), [tip, "--not", ...own]);
  const commit = await worktree.squash({ commit: tip, start, leftOut: [] }, messageOf(text));
  const diff = commit ? await uploadDiff(runtime.project, run.id, await diffOf(repository, start, commit)) : null;

  const leftOut = nameLeftOut(await leftOutOf(worktree, scope));
  const result = commit ? `The commit to review is now ${commit.slice(0, 12)}.` : "No file is changed now.";
  const left = leftOut.length > 0 ? " Some files were left out, which the review names." : "";
  return {
    run: {
      ...{ commit, diff, check, text, leftOut, merge: null, branchMoved: false },
      work: { ...work, start },
      published: published && pushed ? { ...published, head: pushed } : run.published,
    },
    edit: {
      set: { merge: commit ? "unmerged" : null },
      // The report that there is describes the old commit.
      also: [orderIntent(run, { type: "report" })],
    },
    note: `Handed in the commits that were added to ${worktree.branch}. ${result}${left}`,
  };
}
