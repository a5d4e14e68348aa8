import { fail, retryWith, type Status, suggest } from "@openmates/protocol";
import { bucketsOf, orderPrefix, type SortDue, sortDueOf, type TaskSummary } from "../model/summary.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks, type TaskChange, type TaskEdit } from "../tasks/change-tasks.ts";
import { positionsBeside } from "../tasks/position.ts";
import { nameOf, resolveTask, resolveTasks } from "../tasks/resolve.ts";
import { startTasks } from "./status.ts";

interface Reorder extends TaskChange {
  before?: string;
  after?: string;
  takePriority?: boolean;
  status?: Status;
  reasonText?: string;
  reasonCode?: string;
}

/** What is put first among its status and priority sorts before every date, so that no later due date displaces it. */
async function dueBeside(view: ProjectView, anchor: TaskSummary, before: boolean, moved: string[]): Promise<SortDue> {
  const { card, status } = anchor;
  if (!before) return sortDueOf(card);
  const [first] = await view.index.select({
    buckets: bucketsOf(status),
    spans: [[orderPrefix(card.priority ?? 0, 0), `${orderPrefix(card.priority ?? 0, "none")}\uffff`]],
    where: ({ id }) => !moved.includes(id),
    limit: 1,
  });
  return first?.id === anchor.id ? 0 : sortDueOf(card);
}

/** The anchor, and the place beside it of each task, in the order that they were named. */
async function placesFor(view: ProjectView, { id, before, after }: Reorder) {
  const anchor = await resolveTask(view, (before ?? after) as string);
  const ids = (await resolveTasks(view, id)).map((task) => task.id as string);
  if (ids.includes(anchor.id)) fail("USAGE", `${nameOf(view, anchor)} cannot be put beside itself.`);
  const positions = await positionsBeside(view, anchor, before === undefined ? "after" : "before", ids.length);
  const sortDue = await dueBeside(view, anchor, before !== undefined, ids);
  return { anchor, first: ids[0], sortDue, positions: new Map(ids.map((own, index) => [own, positions[index]])) };
}

function checkInput({ before, after, status, reasonText, reasonCode }: Reorder): void {
  if ((before === undefined) === (after === undefined)) {
    const advice = before ? undefined : retryWith("To say which", { before: null });
    fail("USAGE", "Give one task to put it before or after.", advice);
  }
  if (status !== "blocked" && (reasonText ?? reasonCode) !== undefined)
    fail("USAGE", "A reason goes only with the status blocked.");
}

export async function reorder(input: Reorder, context: Context): Promise<OneOrMany<Task>> {
  checkInput(input);
  const { takePriority, status, reasonText: text, reasonCode: code = "other" } = input;
  let places: Awaited<ReturnType<typeof placesFor>> | undefined;
  let outranked = false;
  async function editFor(task: TaskSummary, view: ProjectView): Promise<TaskEdit> {
    // A write that lost a race is planned again, from its first task.
    if (!places || task.id === places.first) places = await placesFor(view, input);
    const priority = places.anchor.card.priority ?? 0;
    const differs = priority !== (task.card.priority ?? 0);
    const position = places.positions.get(task.id);
    outranked ||= differs && !takePriority;
    const place = differs && !takePriority ? {} : { sortDue: places.sortDue, ...(differs && { priority }) };
    const moves = status !== undefined && status !== task.status;
    const blocked = moves && text !== undefined ? { code, text } : undefined;
    return { status: moves ? status : undefined, set: { position, ...place, blocked } };
  }
  const moved = await (status === "in_progress"
    ? startTasks(input, context, editFor)
    : changeTasks(context, input, editFor));
  if (outranked) {
    context.session.notify(
      "info",
      "They differ in priority, which list and ready sort by first.",
      suggest("To give it that priority", "tasks.reorder", { ...input, takePriority: true }),
    );
  }
  return moved;
}
