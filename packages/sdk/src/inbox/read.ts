import {
  assignedAccount,
  deadlineOf,
  type ErrorData,
  HELD,
  isPerson,
  OpenMatesError,
  type ProjectId,
  type Status,
  type TaskId,
} from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import { roleOf } from "../people/roster.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import { phraseOffer } from "../project/phrase-offer.ts";
import type { ProjectView } from "../replica/view.ts";
import { standingRejection } from "../tasks/details.ts";
import { presentRelated, quietSince } from "../tasks/present.ts";

/** One thing that waits for a person. A source may add fields of its own. */
export interface InboxEntry {
  /** What waits. Runs and removed devices add further kinds. */
  kind: "review" | "question" | "rejected" | "overdue" | "quiet_claim" | (string & {});
  /** The task's UUID, if it is about one. */
  task_id: TaskId | null;
  /** The task's short id, such as `TASK-12`. */
  short_id: string | null;
  /** The task's title, or else what it is about. */
  title: string;
  /** The task's status. */
  status: Status | null;
  /** The question, or why the work was sent back. */
  detail: string | null;
  /** Since when it has waited, in Unix seconds. */
  since: number;
}

/** The reasons for a block that only a person can lift. */
const QUESTIONS = ["needs_user_input", "waiting_for_approval", "missing_credentials", "ambiguous_requirement"];

/** The index ends a day in UTC, and no time zone ends it a whole day sooner. */
const ZONE_MARGIN = 24 * 60 * 60;

/** All work that is under way, and of the rest only what may be overdue. */
async function candidates(view: ProjectView, now: number): Promise<TaskSummary[]> {
  const found = [await view.select({ buckets: [...HELD] })];
  for (const bucket of OPEN_BUCKETS.filter((own) => !HELD.includes(own as Status))) {
    found.push(await view.index.dueBy(bucket, now + ZONE_MARGIN));
  }
  return found.flat();
}

/** Reviews, questions, work that was sent back, overdue work and quiet claims. */
async function taskEntries(view: ProjectView, now: number): Promise<InboxEntry[]> {
  const role = await roleOf(view);
  if (!role) return [];
  const decides = isPerson(role);
  const entries: InboxEntry[] = [];
  for (const task of await candidates(view, now)) {
    const add = (kind: string, since: number, detail: string | null = null): void => {
      entries.push({ kind, ...presentRelated(view, task), detail, since });
    };
    const { status, card, claim } = task;
    // An AI's work concerns the account that it runs for. Work that nobody has concerns everybody.
    const responsible = assignedAccount(task.assignee) ?? claim?.account;
    const concernsMe = responsible ? responsible === view.account : decides;
    if (status === "awaiting_approval" && decides) add("review", task.updatedAt);
    if (status === "blocked" && decides && QUESTIONS.includes(card.blocked?.code ?? "")) {
      add("question", task.updatedAt, card.blocked?.text);
    }
    const assignedToMe = status === "in_progress" && assignedAccount(task.assignee) === view.account;
    const rejection = assignedToMe && (await standingRejection(view, task));
    if (rejection) add("rejected", rejection.created_at, rejection.message);
    const deadline = card.due === undefined ? now : deadlineOf(card.due);
    if (concernsMe && deadline < now) add("overdue", deadline);
    const quiet = claim && (concernsMe || role === "owner") && (await quietSince(view, task, now));
    if (quiet) add("quiet_claim", quiet);
  }
  return entries;
}

/** One thing that waits for a person, with its project. */
export interface InboxItem extends InboxEntry {
  /** The project's name. */
  project: string;
  /** The project's id. */
  project_id: ProjectId;
}

/** Why one project could not be read. */
export interface InboxError extends ErrorData {
  /** The project's name. */
  project: string;
}

/** What waits for a person in their projects. */
export interface Inbox {
  /** What has waited longest comes first, but overdue work and quiet claims come last. */
  items: InboxItem[];
  /** How many there are in all, if a limit was given. */
  total?: number;
  /** The projects that could not be read. The others are listed all the same. */
  errors: InboxError[];
  /** The offer of a recovery phrase, while only this computer opens your account. Agents are not given it. */
  recovery?: Notice;
}

/** Gets the entries of the sources before it, and returns those that it keeps together with its own. */
export type InboxSource = (view: ProjectView, now: number, entries: InboxEntry[]) => Promise<InboxEntry[]>;

/** What is merely late comes after what someone is waiting on. */
const LAST_KINDS = ["overdue", "quiet_claim"];

/** @param sources - More kinds of item, from packages that the SDK does not know. */
export async function readInbox(
  input: { project?: string; limit?: number },
  { session, caller, project: named }: Context,
  sources: InboxSource[],
): Promise<Inbox> {
  const isNamed = input.project !== undefined;
  const inbox: Inbox = { items: [], errors: [] };
  const outcomes = await acrossProjects(isNamed ? [await named()] : await session.projects(), (project) =>
    project.read(async (view) => {
      let entries = await taskEntries(view, session.now());
      for (const source of sources) entries = await source(view, session.now(), entries);
      return entries;
    }),
  );
  for (const outcome of outcomes) {
    const { name: project, id } = outcome.project;
    if ("result" in outcome) {
      for (const entry of outcome.result) inbox.items.push({ ...entry, project, project_id: id });
      continue;
    }
    const { error } = outcome;
    if (isNamed || !(error instanceof OpenMatesError) || error.code === "INTEGRITY_ERROR") throw error;
    inbox.errors.push({ project, ...error.data });
  }
  inbox.items.sort((a, b) => LAST_KINDS.indexOf(a.kind) - LAST_KINDS.indexOf(b.kind) || a.since - b.since);
  const recovery = caller ? undefined : await phraseOffer(session);
  if (recovery) inbox.recovery = recovery;
  if (input.limit === undefined) return inbox;
  return { ...inbox, items: inbox.items.slice(0, input.limit), total: inbox.items.length };
}
