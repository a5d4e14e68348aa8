import { fail, isLive, LIMITS, rowKey, type TaskRow } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { candidates, ID_RANGE } from "./resolve.ts";

/** An id from another tracker has a number too, which is not its place here. */
async function numberOf(view: ProjectView, end: string, range: string): Promise<number> {
  const number = Number(/\d+$/.exec(end));
  const ids = await candidates(view, end.toLowerCase());
  if (ids.length > 1) fail("AMBIGUOUS_ID", `"${end}" matches several tasks. Give the range in plain numbers.`);
  if (ids[0] && ids[0] === (await view.log.row(rowKey.number(number)))) return number;
  return fail("TASK_NOT_FOUND", `The range ${range} needs the number of a task in this project, and "${end}" is none.`);
}

/** The UUIDs of the tasks in a range that pass `wanted`. Text that is some task's own id is no range. */
export async function idsInRange(view: ProjectView, range: string, wanted = isLive): Promise<string[]> {
  if ((await candidates(view, range.toLowerCase())).length > 0) return [range];
  const [, from = "", to = ""] = ID_RANGE.exec(range) ?? [];
  const [first, last] = [await numberOf(view, from, range), await numberOf(view, to, range)];
  if (first > last) fail("USAGE", `The range ${range} runs backwards.`);
  if (last - first >= LIMITS.changesPerCommit)
    fail("LIMIT_EXCEEDED", `A range can span at most ${LIMITS.changesPerCommit} tasks.`);
  const numbers = Array.from({ length: last - first + 1 }, (_, step) => rowKey.number(first + step));
  const ids = [...(await view.log.rows(numbers)).values()] as string[];
  const rows = await view.knownTasks(ids);
  const found = ids.filter((id) => wanted(rows.get(id) as TaskRow));
  if (found.length > 0) return found;
  return fail("TASK_NOT_FOUND", `No task in the range ${range} is ${wanted === isLive ? "left" : "in the trash"}.`);
}
