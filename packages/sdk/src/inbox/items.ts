import { assignedAccount, deadlineOf, HELD, isPerson, type Status } from "@openmates/protocol";
import type { TaskId } from "../model/ids.ts";
import { OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import { roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentRelated } from "../tasks/present.ts";
import { quietSince } from "../tasks/quiet.ts";
import { standingRejection } from "../tasks/rejection.ts";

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
  const found = [await view.index.select({ buckets: [...HELD] })];
  for (const bucket of OPEN_BUCKETS.filter((own) => !HELD.includes(own as Status))) {
    found.push(await view.index.dueBy(bucket, now + ZONE_MARGIN));
  }
  return found.flat();
}

/** Reviews, questions, work that was sent back, overdue work and quiet claims. */
export async function taskEntries(view: ProjectView, now: number): Promise<InboxEntry[]> {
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
