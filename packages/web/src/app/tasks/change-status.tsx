import { isClosed, type Status } from "@openmates/protocol/vocabulary";
import { CircleCheck, ListTree } from "lucide-preact";
import type { InputOf } from "../data/connection.ts";
import { clearOnceSent, draft } from "../data/drafts.ts";
import { act, begin, call } from "../data/query.ts";
import { Saving } from "../data/saving.ts";
import { showError } from "../data/toasts.ts";
import { rewordUndo } from "../data/undo.ts";
import { approve, reject } from "../review/verdict.tsx";
import { beingWorkedOn, isAssistants } from "../runs/progress.tsx";
import { askForm, confirm } from "../ui/dialog.tsx";
import { DraftArea, Select } from "../ui/form.tsx";
import { pick } from "../ui/picker.tsx";
import { BLOCK_NAMES, type Item, idsOf, namesOf, PRIORITY_NAMES, workingAgent } from "../ui/vocabulary.ts";
import { asTheyAreNow } from "./selection.ts";

/** Where in a column tasks are put. */
export interface Place {
  other: Item;
  side: "before" | "after";
}

export type SubtaskChoice = Pick<InputOf<"tasks.delete">, "withSubtasks" | "keepSubtasks">;

interface StatusChange {
  /** The task, with its new status. */
  task: Item;
  place?: Place;
}

/** Moves that the board shows before the relay has confirmed them. */
export const pendingChanges = new Saving<StatusChange>();

function showAtOnce(tasks: Item[], status: Status, write: Promise<unknown>, place?: Place): Promise<boolean> {
  // They are applied one by one, so the last to be put after a card stands first.
  const own = (place?.side === "before" ? tasks : tasks.toReversed()).map(
    (task): StatusChange => ({ task: { ...task, status, priority: (place?.other ?? task).priority }, place }),
  );
  return pendingChanges.show(own, write);
}

/** A run that waits for an answer blocks its task, and ends if the task is moved on without one. */
async function mayStopWaiting(tasks: Item[]): Promise<boolean> {
  const blocked = tasks.filter(({ status }) => status === "blocked");
  if (blocked.length === 0) return true;
  const open = await call("runs.list", { open: true, all: true }).catch(showError);
  if (!open) return false;
  const waiting = blocked.filter(({ task_id }) => open.runs.some((run) => run.task_id === task_id));
  if (waiting.length === 0) return true;
  return confirm({
    title: `A run is waiting for an answer on ${namesOf(waiting)}`,
    text: "This stops the run, and keeps what it has done so far. To let it go on, cancel this and answer in the run.",
    action: "Stop the run",
    danger: true,
  });
}

/** Asks first if an agent is at work on one of these, or waits on one. */
export async function mayTakeOver(tasks: Item[]): Promise<boolean> {
  const current = await asTheyAreNow(tasks);
  if (!(await mayStopWaiting(current))) return false;
  const working = await beingWorkedOn(current);
  if (working.length === 0) return true;
  const agents = new Set(working.map(workingAgent));
  return confirm({
    title: `${agents.size > 1 ? "Agents are" : `${[...agents]} is`} working on ${namesOf(working)}`,
    text: "If you take it away, the agent's run will be stopped. What it has done so far is kept.",
    action: "Take it away",
    danger: true,
  });
}

/** As `mayTakeOver`, for all that is under these tasks, which goes with them. */
export async function mayTakeOverSubtasks(tasks: Item[]): Promise<boolean> {
  const parents = tasks.filter(({ subtask_progress }) => subtask_progress);
  const trees = await Promise.all(parents.map(({ task_id: id }) => call("tasks.tree", { id }))).catch(showError);
  if (!trees) return false;
  const under = new Map(trees.flatMap((tree) => tree.tasks).map((task) => [task.task_id, task]));
  for (const { task_id } of tasks) under.delete(task_id);
  return mayTakeOver([...under.values()].filter(({ status }) => status === "in_progress" || status === "blocked"));
}

/** Starting a task of OpenMates's lasts as long as its work does. */
const senderFor = (tasks: Item[], status?: string) =>
  status === "in_progress" && tasks.some(isAssistants) ? begin : act;

/** Priority sorts first, so tasks that are put beside another take its priority. */
async function put(
  tasks: Item[],
  { other, side }: Place,
  fields: Omit<InputOf<"tasks.reorder">, "id">,
): Promise<unknown> {
  const send = senderFor(tasks, fields.status);
  const moved = await send("tasks.reorder", { id: idsOf(tasks), [side]: other.task_id, takePriority: true, ...fields });
  if (moved && tasks.some(({ priority }) => priority !== other.priority))
    rewordUndo(`Moved ${namesOf(tasks)}, and changed the priority to ${PRIORITY_NAMES[other.priority]}.`);
  return moved;
}

function block(tasks: Item[], place?: Place): Promise<unknown> {
  const reason = draft(`block ${tasks[0]?.task_id}`);
  const fields = (
    <>
      <DraftArea kept={reason} label="What is it waiting for?" name="reasonText" required />
      <Select label="Kind" name="reasonCode" options={Object.entries(BLOCK_NAMES)} />
    </>
  );
  return askForm({ title: `Block ${namesOf(tasks)}`, fields, action: "Block" }, ({ reasonText = "", reasonCode }) =>
    clearOnceSent(
      reason,
      place
        ? put(tasks, place, { status: "blocked", reasonText, reasonCode })
        : act("tasks.block", { id: idsOf(tasks), reasonText, reasonCode }),
    ),
  );
}

async function close(tasks: Item[], status: Status): Promise<unknown> {
  const isParent = tasks.some(({ subtask_progress: under }) => under && under.closed < under.total);
  const choice: SubtaskChoice | undefined = isParent
    ? await pick<SubtaskChoice>({
        label: "Some subtasks are still open",
        useOptions: () => [
          { label: "Leave the subtasks open", icon: <ListTree />, value: { keepSubtasks: true } },
          { label: "Close the subtasks too", icon: <CircleCheck />, value: { withSubtasks: true } },
        ],
      })
    : {};
  if (choice?.withSubtasks && !(await mayTakeOverSubtasks(tasks))) return undefined;
  const name = status === "done" ? "tasks.done" : "tasks.cancel";
  return choice && showAtOnce(tasks, status, act(name, { id: idsOf(tasks), ...choice }));
}

/** Changes the tasks' status and place in one write, after asking the user whatever that needs. */
export async function changeStatus(all: Item[], status: Status, place?: Place): Promise<unknown> {
  const current = await asTheyAreNow(all);
  const moving = current.filter((task) => task.status !== status);
  if (!(await mayTakeOver(moving))) return;
  const verdict = status === "done" ? approve : status === "in_progress" ? reject : undefined;
  const inReview = verdict ? moving.filter((task) => task.status === "awaiting_approval") : [];
  // A verdict is a write of its own, and may be called off.
  const judged: Item[] = [];
  for (const task of inReview) if (await verdict?.(task)) judged.push(task);
  const tasks = (place ? current : moving).filter(
    (task) => !inReview.includes(task) || (place && judged.includes(task)),
  );
  const id = idsOf(tasks);
  if (tasks.length === 0) return;
  const changes = moving.length > inReview.length;
  if (status === "blocked" && changes) return block(tasks, place);
  if (isClosed(status)) return close(tasks, status);
  if (place) return showAtOnce(tasks, status, put(tasks, place, changes ? { status } : {}), place);
  const write =
    status === "in_progress" ? senderFor(tasks, status)("tasks.start", { id }) : act("tasks.edit", { id, status });
  return showAtOnce(tasks, status, write);
}
