import { fail, rowKey } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { nameOf } from "./resolve.ts";

/** Takes a comment's id, or the start of one. */
export async function resolveComment(view: ProjectView, task: TaskSummary, typed: string): Promise<string> {
  const text = typed.trim().toLowerCase();
  const range = { ...withPrefix(rowKey.comment(task.id, text)), limit: 10 };
  const found = /^[0-9a-f-]{4,36}$/.test(text) ? await view.log.rowRange(range) : [];
  const ids = found.map(([key]) => key.slice(rowKey.comment(task.id, "").length));
  if (ids.length > 1) fail("AMBIGUOUS_ID", `"${typed}" matches several comments: ${ids.join(", ")}. Name one of them.`);
  return (
    ids[0] ?? fail("ENTRY_NOT_FOUND", `${nameOf(view, task)} has no comment "${typed}". A change of status is not one.`)
  );
}
