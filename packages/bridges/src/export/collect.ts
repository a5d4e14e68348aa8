import {
  type ActivityEntry,
  isActivity,
  presentEntry,
  presentTask,
  type Replica,
  STATUSES,
  type Task,
} from "@openmates/sdk";
import { positionOf, shelvesOf } from "@openmates/sdk/tasks/summary";

export interface ExportedTask extends Task {
  position?: string;
  aliases?: string[];
  branch?: string;
  activity: ActivityEntry[];
}

/** Every task, in the order of creation. */
export async function* collectTasks(view: Replica, { withActivity = true } = {}): AsyncGenerator<ExportedTask> {
  const summaries = await view.index.select({ shelves: STATUSES.flatMap(shelvesOf) });
  // An import may number tasks differently, so a hand-made order must not rest on numbers.
  const isReordered = summaries.some(({ card }) => card.position);
  const names = new Map<string, string>();
  for (const summary of summaries.sort((a, b) => a.number - b.number)) {
    const { related, ...task } = await presentTask(view, summary);
    const activity: ActivityEntry[] = [];
    for await (const event of withActivity ? view.log.eventsAndComments(summary.id) : []) {
      if (isActivity(event)) activity.push(await presentEntry(view, event, names));
    }
    const { aliases, branch } = summary.card;
    yield { ...task, position: isReordered ? positionOf(summary) : undefined, aliases, branch, activity };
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

/** Gives the id that people use for a task among these. */
export function namer(tasks: Task[]): (id: string) => string {
  const names = new Map(tasks.map((task) => [task.task_id, task.short_id]));
  return (id) => names.get(id) ?? id;
}
