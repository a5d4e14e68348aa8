import type { TaskRow } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "./view.ts";

/** Makes tasks from their rows and cards. Nothing is derived from their neighbours. */
export async function summarize(view: ProjectView, rows: [id: string, row: TaskRow][]): Promise<TaskSummary[]> {
  const events = await view.log.eventsAt(rows.map(([id, row]) => [id, row.card]));
  const summaries: TaskSummary[] = [];
  for (const [index, [id, row]] of rows.entries()) {
    const { content, unreadable } = await view.lastReadable("card", events[index]);
    const { number, version, status, assignee, claim, createdAt, updatedAt, restored } = row;
    const card = content ?? { title: "(unreadable)" };
    const derived = { unreadable, restored };
    summaries.push({ id, number, version, status, assignee, claim, createdAt, updatedAt, card, derived });
  }
  return summaries;
}
