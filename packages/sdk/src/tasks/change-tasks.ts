import {
  type Advice,
  type Change,
  either,
  fail,
  type GrantedAi,
  isClosed,
  retryWith,
  suggest,
} from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { EditIntent, Intent } from "../model/intents.ts";
import { mergeCard } from "../model/merge.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import { attribute, statusFor } from "../people/actor.ts";
import type { Context } from "../project/context.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";
import { grantIntents } from "./eligibility.ts";
import { presentEach, presentTask } from "./present.ts";
import { checkChoice, openSubtasks, type SubtaskChoice, someNames, unblockedBy } from "./relations.ts";
import { nameOf, resolveTasks } from "./resolve.ts";

export type TaskEdit = Omit<EditIntent, "type" | "task" | "actor"> & {
  /** A comment that lands with the edit. */
  message?: string;
  /** Whatever else must land with it, or not at all. */
  also?: Intent[];
};

export interface TaskChange extends SubtaskChoice {
  id: string | string[];
  asAssignee?: boolean;
  ifVersion?: number;
  deliveryId?: string;
}

/**
 * Whether the caller's thread was ever linked to the task, claimed it, started it or submitted it. The whole history
 * counts, or a thread could disconnect itself and then approve its own work.
 */
async function hasWorkedOn(view: ProjectView, task: string, caller: Caller): Promise<boolean> {
  if (caller.thread === undefined) return false;
  for await (const event of view.log.events(task, { reverse: true })) {
    const card = await view.open(event, "card");
    const works = event.lifecycle?.to === "in_progress" || event.lifecycle?.to === "awaiting_approval";
    const threads = [card?.link?.id, card?.claimThread, works ? (await view.open(event, "note"))?.thread : undefined];
    if (threads.some((thread) => thread?.toLowerCase() === caller.thread)) return true;
  }
  return false;
}

/** The intents for one edit, attributed to whoever makes it. */
export async function editIntents(
  view: ProjectView,
  task: TaskSummary,
  { message, also = [], ...edit }: TaskEdit,
  { caller, asAssignee, newId }: { caller: Context["caller"]; asAssignee?: boolean; newId(): string },
): Promise<Intent[]> {
  // An agent's shell cannot finish, as a person, work that it did or that waits for a person's verdict.
  const finishesAsAi =
    caller &&
    edit.status === "done" &&
    (task.status === "awaiting_approval" || (await hasWorkedOn(view, task.id, caller)));
  const by = attribute(task, finishesAsAi ? { ...caller, certain: true } : caller, { asAssignee });
  const status = edit.status && !edit.action ? await statusFor(view, task.status, edit.status, by) : edit.status;
  if (status === "done" && task.card.merge && edit.set?.merge !== null) {
    const name = nameOf(view, task);
    const message = `${name} has work that is not merged.${task.status === "awaiting_approval" ? "" : " Submit it first."}`;
    fail("INVALID_STATE", message, suggest("To merge and finish it", "tasks.approve", { id: name }));
  }
  const note = by.note || edit.note ? { ...by.note, ...edit.note } : undefined;
  const finishes = edit.status === "done" || undefined;
  const edited: Intent = { ...edit, type: "edit", task: task.id, status, finishes, actor: by.actor, note };
  if (message === undefined) return [edited, ...also];
  const content = { ...by.note, message };
  return [{ type: "comment", task: task.id, comment: newId(), actor: by.actor, content }, edited, ...also];
}

export type PlannedEdit = [task: TaskSummary, edit: TaskEdit];

/** Refuses edits that together would make a cycle, or nest subtasks too deep. */
export async function checkGraph(view: ProjectView, edits: PlannedEdit[]): Promise<void> {
  const changes = edits
    .filter(([, { set, add }]) => set?.parent !== undefined || set?.dependsOn !== undefined || add?.dependsOn)
    .map(([task, edit]) => {
      const { parent, dependsOn = [] } = mergeCard(task.card, edit);
      return { task, parent, dependsOn };
    });
  if (changes.length > 0) await (await import("./graph.ts")).checkEdges(view, changes);
}

/** The edits that close open subtasks along with their parents. Unless the caller chose, it refuses instead. */
async function subtaskEdits(view: ProjectView, edits: PlannedEdit[], choice: TaskChange): Promise<PlannedEdit[]> {
  const closing = edits.filter(
    ([task, { status, action }]) =>
      status && isClosed(status) && !action && (choice.withSubtasks || !isClosed(task.status)),
  );
  const status = closing[0]?.[1].status;
  if (!status || choice.keepSubtasks) return [];
  const parents = closing.map(([task]) => task).filter(({ derived }) => derived.subtasks);
  const named = new Map(edits.map(([task]) => [task.id, nameOf(view, task)]));
  const open = (await openSubtasks(view, parents)).filter(({ id }) => !named.has(id));
  if (open.length > 0 && !choice.withSubtasks) {
    const message = `Subtasks are still open under ${someNames(view, parents)}: ${someNames(view, open)}.`;
    const again = (purpose: string, chosen: object): Advice =>
      choice.withSubtasks === false
        ? retryWith(purpose, { ...chosen })
        : suggest(purpose, status === "done" ? "tasks.done" : "tasks.cancel", {
            id: [...named.values()],
            ...chosen,
            asAssignee: choice.asAssignee,
          });
    const advice = either(
      again("To close them too", { withSubtasks: true }),
      again("To leave them open", { keepSubtasks: true }),
    );
    fail("INVALID_STATE", `${message} Finish them first, or choose what becomes of them.`, advice);
  }
  return open.map((task) => [task, { status }]);
}

/** A task after a write. If the write closed it, with what that freed and what it left open. */
async function presentChanged(view: ProjectView, summary: TaskSummary, changes: Change[]): Promise<Task> {
  const task = await presentTask(view, summary);
  const moved = changes.some((change) => change.type === "task.update" && change.task === summary.id && change.status);
  if (!moved || !isClosed(summary.status)) return task;
  task.unblocked = presentEach(view, await unblockedBy(view, summary));
  const open = await openSubtasks(view, [summary]);
  if (open.length > 0) task.open_subtasks = presentEach(view, open);
  return task;
}

/** Edits one task or several in one commit, and answers with them as they then stand. */
export async function changeTasks(
  context: Context,
  input: TaskChange,
  editFor: (task: TaskSummary, view: ProjectView) => TaskEdit | Promise<TaskEdit>,
  { queue = true, grant }: { queue?: boolean; grant?: GrantedAi } = {},
): Promise<OneOrMany<Task>> {
  const { id, asAssignee, ifVersion, deliveryId } = input;
  checkChoice(input);
  const project = await context.project();
  let submitted: string[] = [];
  const changed = await project.write({
    queue: queue && ifVersion === undefined,
    once:
      deliveryId === undefined
        ? undefined
        : async (view) => ["edit", deliveryId, ...(await resolveTasks(view, id)).map((task) => task.id)],
    async plan(view, newId) {
      const intents = await grantIntents(view, grant);
      const edits: PlannedEdit[] = [];
      for (const task of await resolveTasks(view, id))
        edits.push([task, { ...(await editFor(task, view)), ifVersion }]);
      await checkGraph(view, edits);
      for (const [task, edit] of [...(await subtaskEdits(view, edits, input)), ...edits]) {
        intents.push(...(await editIntents(view, task, edit, { caller: context.caller, asAssignee, newId })));
      }
      return intents;
    },
    async result(view, changes) {
      const tasks: Task[] = [];
      for (const task of await resolveTasks(view, id)) tasks.push(await presentChanged(view, task, changes));
      submitted = changes.flatMap((change) =>
        change.type === "task.update" && change.status === "awaiting_approval" ? change.task : [],
      );
      return typeof id === "string" ? (tasks[0] as Task) : tasks;
    },
  });
  if (submitted.length > 0) await context.session.services.onSubmitted?.(project, submitted);
  return changed;
}

/** Deletes tasks with the records that belong to them. */
export async function deletionIntents(session: Session, view: ProjectView, tasks: { id: string }[]): Promise<Intent[]> {
  const owned = ((await session.services.recordTypes?.()) ?? []).filter((type) => type.goesWithTask);
  const intents: Intent[] = [];
  for (const { id: task } of tasks) {
    intents.push({ type: "delete", task });
    for (const { kind } of owned)
      for (const [id] of await view.recordIds(kind, { prefix: task }))
        intents.push({ type: "record", kind, id, value: null });
  }
  return intents;
}
