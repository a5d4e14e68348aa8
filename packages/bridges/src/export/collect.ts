import {
  type ActivityEntry,
  isActivity,
  PLAIN_FIELDS,
  type PlainField,
  type ProjectView,
  positionOf,
  presentEntry,
  presentTasks,
  type Task,
  type TaskSummary,
} from "@openmates/sdk";

export interface ExportedTask extends Task {
  position?: string;
  sort_due?: TaskSummary["card"]["sortDue"];
  aliases?: string[];
  branch?: string;
  carried_from?: string[];
  activity: ActivityEntry[];
}

/** Few enough that the longest descriptions still fit in memory together. */
const BATCH_TASKS = 100;

/** Every task, in the order of creation, a batch at a time. */
export async function* collectTasks(view: ProjectView, { withActivity = true } = {}): AsyncGenerator<ExportedTask[]> {
  // An import may number tasks differently, so a hand-made order must not rest on numbers.
  const isReordered = await view.isReordered();
  const names = new Map<string, string>();
  for await (const summaries of view.inOrderOfCreation(BATCH_TASKS)) {
    const discussed = await view.discussed(summaries.map(({ id }) => id));
    const tasks = (await presentTasks(view, summaries)) as ExportedTask[];
    for (const [place, task] of tasks.entries()) {
      const summary = summaries[place] as TaskSummary;
      task.position = isReordered ? positionOf(summary) : undefined;
      task.sort_due = summary.card.sortDue;
      task.aliases = summary.card.aliases;
      task.branch = summary.card.branch;
      task.carried_from = summary.card.carriedFrom;
      task.activity = [];
      const { id } = summary;
      const events = discussed.has(id) ? view.eventsAndComments(id) : view.events(id);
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

/** The plain fields that an export has no wording of its own for, so that a new one needs no change here. */
export const FURTHER_FIELDS = PLAIN_FIELDS.filter(
  ({ key }) => !["autoClaim", "startAt", "pullRequestUrl"].includes(key),
);

export function plainText(task: Task, { name, format }: PlainField): string {
  const value = task[name] ?? "";
  return format === "time" && typeof value === "number" ? isoTime(value) : String(value);
}

export function checklist({ criteria }: Task): string[] {
  return criteria.map(({ text, done }) => `- [${done ? "x" : " "}] ${text}`);
}

/** The id that people use for `task`, or for one that it names. */
export function nameIn(task: Task, id = task.task_id): string {
  return [task, ...(task.related ?? [])].find(({ task_id }) => task_id === id)?.short_id ?? id;
}
