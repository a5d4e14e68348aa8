// Leaves a link on each task that a commit says it fixes, and finishes the task.

import { repositoryUrl } from "@openmates/agents/drivers";
import { allRunsOf, newestRun, stateOf } from "@openmates/automation/records/run";
import { isOpen } from "@openmates/automation/states";
import {
  type Caller,
  DEFAULT_KEY,
  editIntents,
  hasCode,
  type Intent,
  isClosed,
  isPerson,
  nameOf,
  type Project,
  type ProjectView,
  presentRelated,
  projectHash,
  type RelatedTask,
  resolveTask,
  roleOf,
  shorten,
  type TaskSummary,
  toUuid,
} from "@openmates/sdk";
import type { Base } from "../git/base.ts";
import type { Repository } from "../git/repository.ts";
import { claimsIn, revertsIn } from "./claims.ts";
import { type GitCommit, notableCommits, readCommit, revertedAmong } from "./history.ts";

/** A commit that was linked to a task, with the task as it then stood. */
export interface CommitLink extends RelatedTask {
  /** The commit's full id. */
  commit: string;
  /** What became of the task. `linked` and `reverted` leave its status alone. */
  outcome: "finished" | "submitted" | "linked" | "reverted";
  /** Why an open task was not finished. */
  reason: string | null;
}

export interface Linking {
  project: Project;
  repository: Repository;
  base: Base;
  caller?: Caller;
  /** Another project works in this repository too, and `TASK-12` could be either's. */
  needsKey?: boolean;
  signal?: AbortSignal;
  warn(message: string): void;
}

/** One commit's word on one id. */
interface Mention {
  commit: GitCommit;
  id: string;
  /** A later commit takes it back. */
  isReverted?: boolean;
  /** The commit that it takes back, which is the one that names the task. */
  reverts?: GitCommit;
}

type Verdict = Pick<CommitLink, "outcome" | "reason">;

/** Whoever can push a commit wrote its text, so a runner asks before that reaches an agent. */
const NOTE = { origin: "commit" };
/** How far the clocks of a commit's author and of the task's may differ. */
const SKEW_SECONDS = 300;

const onlyLinked = (reason: string | null): Verdict => ({ outcome: "linked", reason });

/** Every device works out the same id, and the rules take each once, also after the comment is deleted. */
async function commentId(view: ProjectView, task: TaskSummary, { identity }: GitCommit): Promise<string> {
  return toUuid(await projectHash(view, "commit link", task.id, identity));
}

const isLinked = async (view: ProjectView, task: TaskSummary, commit: GitCommit): Promise<boolean> =>
  !!(await view.comment(task.id, await commentId(view, task, commit)));

/** Most words of that form are no task here: another project's, another tracker's, or UTF-8. */
function findTask(view: ProjectView, id: string): Promise<TaskSummary | undefined> {
  return resolveTask(view, id).catch((error) => (hasCode(error, "TASK_NOT_FOUND") ? undefined : Promise.reject(error)));
}

/** The task whose run made this commit. A forge's merge has another id, but has the title first or below its own. */
async function landedFor(view: ProjectView, { id, message }: GitCommit): Promise<string | undefined> {
  const [title = "", number] = /^[A-Z][A-Z\d]*-(\d+): .*/m.exec(message.split("\n", 3).join("\n")) ?? [];
  const task = number ? await findTask(view, number) : undefined;
  if (!task?.card.ran) return undefined;
  for (const run of await allRunsOf(view, task.id)) {
    const hasLeft = run.published || run.merge || task.card.merge === "pending";
    if (run.commit === id || (hasLeft && run.text && title.startsWith(run.text.title))) return task.id;
  }
}

/** Whether someone has reopened the task, or sent it back, since `time`. */
async function wasReopened(view: ProjectView, task: TaskSummary, time: number): Promise<boolean> {
  for await (const { lifecycle, change, time: at } of view.events(task.id, { reverse: true })) {
    if (at <= time) break;
    if (change.type === "task.update" && change.action === "reject") return true;
    if (lifecycle?.from && isClosed(lifecycle.from)) return true;
  }
  return false;
}

async function decide(view: ProjectView, task: TaskSummary, mention: Mention, byAgent: boolean): Promise<Verdict> {
  if (mention.reverts) return { outcome: "reverted", reason: null };
  if (isClosed(task.status)) return onlyLinked(null);
  if (mention.isReverted) return onlyLinked("The commit has been reverted.");
  if (await wasReopened(view, task, mention.commit.time)) return onlyLinked("The task was reopened after the commit.");
  const run = task.card.ran ? await newestRun(view, task.id) : undefined;
  if (run && isOpen(await stateOf(view, run, task))) return onlyLinked("A run is at work on the task.");
  const inReview = task.status === "awaiting_approval";
  const reason =
    task.card.merge || (run && inReview)
      ? "A run's work awaits review."
      : byAgent || !isPerson(await roleOf(view))
        ? "A person must approve it."
        : null;
  if (!reason) return { outcome: "finished", reason };
  // To submit it again would void the review that is under way.
  return inReview ? onlyLinked(reason) : { outcome: "submitted", reason };
}

function commentText({ commit, reverts }: Mention, { reason }: Verdict, branch: string, site?: string): string {
  const deed = reverts ? `reverts ${reverts.id.slice(0, 7)}, which fixed this` : "says that it fixes this";
  const line = (text: string, most: number): string => shorten(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), most);
  return [
    `Commit ${commit.id.slice(0, 7)} on \`${branch.replaceAll("`", "'")}\` ${deed}.${reason ? ` ${reason}` : ""}`,
    // Indented, so that Markdown shows it as it is.
    `    ${line(commit.subject, 200)} (${line(commit.author, 80)})`,
    site ? `${site}/commit/${commit.id}` : commit.id,
  ].join("\n\n");
}

/** What a mention is still to do, if anything. */
async function dueFor(view: ProjectView, mention: Mention, { caller }: Linking) {
  const { commit, reverts } = mention;
  const task = await findTask(view, mention.id);
  // An older commit means some other task of the same name.
  if (!task || commit.time < task.createdAt - SKEW_SECONDS || (await isLinked(view, task, commit))) return undefined;
  if (reverts && !(await isLinked(view, task, reverts))) return undefined;
  const landing = await landedFor(view, commit);
  if (landing === task.id) return undefined;
  // An agent wrote the message of a run's commit.
  return { task, verdict: await decide(view, task, mention, !!caller || !!landing) };
}

function linkOne(linking: Linking, mention: Mention, site?: string): Promise<CommitLink | undefined> {
  const { project, base, caller } = linking;
  let due: Awaited<ReturnType<typeof dueFor>>;
  return project.write({
    // Only the relay can say whether another computer has been first.
    queue: false,
    async plan(view, newId): Promise<Intent[]> {
      const found = await dueFor(view, mention, linking);
      due = found;
      if (!found) return [];
      const { task, verdict } = found;
      const content = { ...NOTE, message: commentText(mention, verdict, base.branch, site) };
      const link: Intent = {
        type: "comment",
        task: task.id,
        comment: await commentId(view, task, mention.commit),
        content,
      };
      if (verdict.outcome !== "finished" && verdict.outcome !== "submitted") return [link];
      const status = verdict.outcome === "finished" ? "done" : "awaiting_approval";
      return [link, ...(await editIntents(view, task, { status, note: NOTE }, { caller, newId }))];
    },
    async result(view) {
      const task = due && (await view.task(due.task.id));
      return due && task && { ...presentRelated(view, task), commit: mention.commit.id, ...due.verdict };
    },
  });
}

async function mentionsIn({ repository, base }: Linking, commits: GitCommit[], start?: string): Promise<Mention[]> {
  // A job for an earlier push may run after the one that brought the revert.
  const reverted = revertedAmong(await notableCommits(repository, { start, end: base.tip }));
  const mentions: Mention[] = [];
  for (const commit of commits) {
    const claims = claimsIn(commit.message);
    for (const id of claims) mentions.push({ commit, id, isReverted: reverted.has(commit.id) });
    for (const earlier of revertsIn(commit.message)) {
      const reverts = await readCommit(repository, earlier);
      for (const id of claimsIn(reverts?.message ?? ""))
        if (!claims.includes(id)) mentions.push({ commit, id, reverts });
    }
  }
  return mentions;
}

/**
 * Links commits of the base branch. It may be cut short and run again, and by several computers at once.
 * @param start - A commit that is older than all of them, if there is one.
 */
export async function linkCommits(linking: Linking, commits: GitCommit[], start?: string): Promise<CommitLink[]> {
  const { project, repository, base, needsKey, signal, warn } = linking;
  const mentions = commits.length > 0 ? await mentionsIn(linking, commits, start) : [];
  if (mentions.length === 0) return [];
  await project.sync();
  const open = await project.readLocal(async (view) => {
    const found: Mention[] = [];
    for (const mention of mentions) {
      const passOver = (why: string): void => warn(`Commit ${mention.commit.id.slice(0, 7)} was not linked. ${why}`);
      const due = await dueFor(view, mention, linking).catch((error) =>
        hasCode(error, "AMBIGUOUS_ID") ? passOver(error.message) : Promise.reject(error),
      );
      if (due && needsKey && mention.id.toUpperCase().startsWith(`${DEFAULT_KEY}-`))
        passOver(`Another project uses this repository, so it may not mean ${nameOf(view, due.task)}. Use a key.`);
      else if (due) found.push(mention);
    }
    return found;
  });
  const address = open.length > 0 && base.remote && (await repository.ask(["config", `remote.${base.remote}.url`]));
  // This leaves out any password in the address.
  const site = address ? repositoryUrl(address) : undefined;
  const links: CommitLink[] = [];
  for (const mention of open) {
    signal?.throwIfAborted();
    const link = await linkOne(linking, mention, site);
    if (link) links.push(link);
  }
  return links;
}
