import { type Assignee, assignedAccount, assignedAi } from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Selection } from "../replica/task-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { type Filter, selectionFor } from "./filter.ts";

/** The tasks that can start at `now`, best first. The `todo` bucket holds those that no other task holds up. */
export async function readySelection(view: ProjectView, filter: Filter, now: number): Promise<Selection> {
  const { where } = await selectionFor(view, filter);
  return { buckets: ["todo"], where: (task) => (task.card.startAt ?? now) <= now && (!where || where(task)) };
}

/** Whether work with this assignee is free, or already the caller's. */
export function isOpenTo(assignee: Assignee, account: string, caller: Caller | undefined, asAssignee = false): boolean {
  const ai = assignedAi(assignee);
  if (!caller && asAssignee) return ai !== undefined;
  if (ai) return ai === caller?.ai;
  return !assignee || (assignedAccount(assignee) === account && !caller?.certain && !asAssignee);
}
