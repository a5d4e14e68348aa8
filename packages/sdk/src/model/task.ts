// A task as users get it: from the SDK, and as the CLI's JSON.

import {
  AI_NAMES,
  type AiIdentity,
  aiType,
  assignedAccount,
  assignedAi,
  type Status,
  shortId,
  type TaskId,
} from "@openmates/protocol";
import type { ImportedFacts } from "./imported.ts";
import type { Metadata } from "./metadata.ts";
import type { TaskSummary } from "./summary.ts";
import type { PlainField } from "./task-fields.ts";
import { type BlockCode, PRIORITIES, type Priority } from "./words.ts";

/** How far a task's subtasks have got. */
export interface SubtaskProgress {
  /** How many are done or cancelled. */
  closed: number;
  /** How many there are. */
  total: number;
}

/** Something that must be true before a task is done. */
export interface Criterion {
  /** What must be true. */
  text: string;
  /** Whether it is ticked. */
  done: boolean;
}

/** The agent's thread that a task is linked to. */
export interface ExternalChat {
  /** The agent. Another client may name one that this release does not know. */
  provider: AiIdentity | (string & {});
  /** The thread's id. */
  id: string;
  /** The thread's title when it was linked. */
  title: string | null;
}

/** What a task is called, besides its UUID. */
export interface TaskIds {
  /** Such as `TASK-12`, whatever the project's key. Null until a task that was created offline has landed. */
  short_id: string | null;
  /** Such as `WEB-12`, if the project has a key. Show it in place of `short_id`, but do not store it: a key can change. */
  display_id?: string;
}

/** A task as other results mention it. */
export interface RelatedTask extends TaskIds {
  /** Its UUID. */
  task_id: TaskId;
  /** What is to be done. */
  title: string;
  /** Where the work stands. */
  status: Status;
}

/** A task as lists give it. Times are Unix seconds. */
export interface TaskListItem extends RelatedTask {
  /** The name of its project. Only lists of all projects give it. */
  project?: string;
  /** That project's id. */
  project_id?: string;
  /** The details, in Markdown. Lists give it only with `full`. */
  description?: string | null;
  /** What an app keeps on it, if anything. Lists give it only with `full`, and no agent is given it. */
  metadata?: Metadata;
  /** Its labels, as they were typed. */
  labels: string[];
  /** What kind of assignee it has. */
  assignee_type: "user" | "openmates" | "external_ai" | "unassigned";
  /** The AI that it is assigned to. */
  assignee_identity: AiIdentity | null;
  /** The name of the member or AI that it is assigned to. */
  assignee_name: string | null;
  /** The name of the member or AI that holds the claim. */
  claimed_by: string | null;
  /** When it was claimed. */
  claimed_at: number | null;
  /** When it was last touched, if its claim has gone quiet. Only lists and `show` give it. */
  quiet_since?: number;
  /** From 0 for none to 4 for urgent. */
  priority: number;
  /** The priority's name. */
  priority_level: Priority;
  /** When it is due, if that is at a time of day. */
  due_at: number | null;
  /** `YYYY-MM-DD`, if it is due on a day with no time. */
  due_date: string | null;
  /** It is not ready before this time. */
  start_at: number | null;
  /** The UUID of its milestone or cycle. */
  milestone_id: string | null;
  /** That milestone's name. */
  milestone: string | null;
  /** Its size, in the team's own unit. */
  estimate: number | null;
  /** Whether any free runner may take it. */
  auto_claim: boolean;
  /** The task that it is a subtask of. */
  parent_id: TaskId | null;
  /** The tasks that must be finished first. */
  depends_on: TaskId[];
  /** The short ids of the dependencies that are still open. */
  waiting_on: string[];
  /** How far its direct subtasks have got. */
  subtask_progress: SubtaskProgress | null;
  /** The task during which this one was found. */
  discovered_from: TaskId | null;
  /** Its acceptance criteria. */
  criteria: Criterion[];
  /** The pull request that holds its work. */
  pull_request_url: string | null;
  /** The branch that someone has named as holding its work. A run has a branch of its own. */
  git_branch: string | null;
  /** Set while a run's commits are not merged. `pending` is approved, and waits for its computer. */
  merge_status?: "unmerged" | "pending" | "failed";
  /** The thread that it is linked to. */
  external_chat: ExternalChat | null;
  /** The kind of reason, while it is blocked. Another client may give one that this release does not know. */
  blocked_reason_code: BlockCode | (string & {}) | null;
  /** What it waits for, while it is blocked. */
  blocked_reason: string | null;
  /** Starts at 1 and grows with each edit. */
  version: number;
  /** When it was created. */
  created_at: number;
  /** When it was last edited. */
  updated_at: number;
  /** When it was put in the trash, by its deleter's clock. Only the list of the trash gives it. */
  deleted_at?: number;
  /** The name of the member who put it in the trash. */
  deleted_by?: string;
  /** True while a write to it waits in the outbox. */
  pending: boolean;
}

/** A task in full. */
export interface Task extends TaskListItem {
  /** The details, in Markdown. */
  description: string | null;
  /** Its parent, its dependencies and the task that it was discovered from, if it has any. */
  related?: RelatedTask[];
  /** After a write that closed it, the tasks that now wait for nothing. */
  unblocked?: RelatedTask[];
  /** After a write that closed it, the subtasks that stay open, if any do. */
  open_subtasks?: RelatedTask[];
  /** Set on a task that came from another tracker or an export. */
  imported?: ImportedFacts;
  /** Set when a member wrote a version that cannot be read. The last readable one is shown. */
  unreadable?: {
    /** The version that cannot be read. */
    version: number;
    /** The name of the member who wrote it. */
    author: string;
  };
}

/** The output of an operation that answers one id with one result, and a list of ids with a list. */
export type OneOrMany<Item> = (Item | Item[]) & { readonly oneOrMany?: Item };

/**
 * Long lists spend much of their time here, so it is one literal and not a loop over the table of fields.
 * @param names - The names of its assignee and its claimant, by account, and of its milestone, by id.
 */
export function listItem(task: TaskSummary, short_id: string | null, names: Map<string, string>): TaskListItem {
  const { card, claim, derived } = task;
  const ai = task.assignee ? assignedAi(task.assignee) : card.importedAi;
  const account = assignedAccount(task.assignee);
  const blocked = task.status === "blocked" ? card.blocked : undefined;
  const priority = card.priority ?? 0;
  const milestone = card.milestone === undefined ? undefined : names.get(card.milestone);
  return {
    task_id: task.id,
    short_id,
    title: card.title,
    labels: card.labels?.slice() ?? [],
    status: task.status,
    assignee_type: ai ? aiType(ai) : account ? "user" : "unassigned",
    assignee_identity: ai ?? null,
    assignee_name: ai ? AI_NAMES[ai] : account ? (names.get(account) ?? null) : null,
    claimed_by: claim && (claim.ai ? AI_NAMES[claim.ai] : (names.get(claim.account) ?? null)),
    claimed_at: claim?.time ?? null,
    priority,
    priority_level: PRIORITIES[priority] ?? "none",
    due_at: typeof card.due === "number" ? card.due : null,
    due_date: typeof card.due === "string" ? card.due : null,
    start_at: card.startAt ?? null,
    milestone_id: milestone === undefined ? null : (card.milestone as string),
    milestone: milestone ?? null,
    estimate: card.estimate ?? null,
    auto_claim: card.autoClaim ?? false,
    parent_id: derived.parent ?? null,
    depends_on: derived.dependsOn?.slice() ?? [],
    discovered_from: card.discoveredFrom ?? null,
    waiting_on: derived.waitingOn?.map(shortId) ?? [],
    subtask_progress: derived.subtasks ? { closed: derived.subtasks[0], total: derived.subtasks[1] } : null,
    criteria: card.criteria?.map(({ text, done }) => ({ text, done })) ?? [],
    pull_request_url: card.pullRequestUrl ?? null,
    git_branch: card.gitBranch ?? null,
    merge_status: card.merge,
    external_chat: card.link ? { provider: card.link.provider, id: card.link.id, title: card.link.title } : null,
    blocked_reason_code: blocked?.code ?? null,
    blocked_reason: blocked?.text ?? null,
    version: task.version,
    created_at: task.createdAt,
    updated_at: task.updatedAt,
    pending: false,
  } satisfies TaskListItem & Record<PlainField["name"], unknown>;
}
