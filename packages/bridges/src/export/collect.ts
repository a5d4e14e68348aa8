import {
  type ActivityEntry,
  isActivity,
  type ProjectView,
  positionOf,
  presentEntry,
  presentTasks,
  rowKey,
  type Task,
  type TaskSummary,
} from "@openmates/sdk";

export interface ExportedTask extends Task {
  position?: string;
  aliases?: string[];
  branch?: string;
  activity: ActivityEntry[];
}

/** Few enough that the longest descriptions still fit in memory together. */
const BATCH_TASKS = 100;

/** Every task, in the order of creation, a batch at a time. */
export async function* collectTasks(view: ProjectView, { withActivity = true } = {}): AsyncGenerator<ExportedTask[]> {
  const { log, index } = view;
  // An import may number tasks differently, so a hand-made order must not rest on numbers.
  const isReordered = (await index.positions.size()) > 0;
  const { tasks: last } = await view.state();
  const names = new Map<string, string>();
  for (let first = 1; first <= last; first += BATCH_TASKS) {
    const ids = await log.rows(Array.from({ length: BATCH_TASKS }, (_, step) => rowKey.number(first + step)));
    const summaries = await index.tasks(ids.values() as Iterable<string>);
    const discussions = await log.rows(summaries.map(({ id }) => rowKey.discussion(id)));
    const tasks = (await presentTasks(view, summaries)) as ExportedTask[];
    for (const [place, task] of tasks.entries()) {
      const summary = summaries[place] as TaskSummary;
      task.position = isReordered ? positionOf(summary) : undefined;
      task.aliases = summary.card.aliases;
      task.branch = summary.card.branch;
      task.activity = [];
      const { id } = summary;
      const events = discussions.has(rowKey.discussion(id)) ? log.eventsAndComments(id) : log.events(id);
      for await (const event of withActivity ? events : []) {
        if (isActivity(event)) task.activity.push(await presentEntry(view, event, names));
      }
    }
    if (tasks.length > 0) yield tasks;
  }
}

export function isoTime(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(".000", "");
}

export function dueText({ due_date, due_at }: Task): string {
  return due_date ?? (due_at === null ? "" : isoTime(due_at));
}

export function checklist({ criteria }: Task): string[] {
  return criteria.map(({ text, done }) => `- [${done ? "x" : " "}] ${text}`);
}

/** The id that people use for `task`, or for one that it names. */
export function nameIn(task: Task, id = task.task_id): string {
  return [task, ...(task.related ?? [])].find(({ task_id }) => task_id === id)?.short_id ?? id;
}
