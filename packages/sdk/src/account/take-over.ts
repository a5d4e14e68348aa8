import { assignedAccount, isLive, LIMITS, rowKey, type TaskRow } from "@openmates/protocol";
import type { EditIntent, Intent } from "../model/intents.ts";
import { OPEN_BUCKETS } from "../model/summary.ts";
import { roleOf, rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { renameSelf } from "../team/members.ts";
import { changeSettings } from "../team/settings.ts";

/** Gives the account its name in a project that it took over from `former`, and the tasks that were assigned to that. */
export async function takeOverFrom(project: Project, former: string, name: string): Promise<void> {
  await renameSelf(project, name);
  // One that gave way to the account's default project goes by its new name on the other devices too.
  const isPrivate = Object.keys(await project.local.read(rosterOf)).length === 1;
  if (isPrivate) await changeSettings(project, { name: project.name });
  await takeOverTasks(project, former);
}

/** Gives `account` as many of the tasks and reviews of `former` as fit in half a commit. */
export async function reassignments(view: ProjectView, former: string, account: string): Promise<Intent[]> {
  const start = rowKey.task("");
  const edits = new Map<string, Partial<EditIntent>>();
  for (const [key, row] of await view.log.rowRange<TaskRow>(withPrefix(start))) {
    if (isLive(row) && assignedAccount(row.assignee) === former)
      edits.set(key.slice(start.length), { assignee: { account } });
  }
  // Whoever names a reviewer in their own words lets them merge on their computer. The origin says that nobody did.
  for (const { id } of await view.select({ buckets: OPEN_BUCKETS, where: ({ card }) => card.reviewer === former }))
    edits.set(id, { ...edits.get(id), set: { reviewer: account }, note: { origin: "take-over" } });
  return [...edits].slice(0, LIMITS.changesPerCommit / 2).map(([task, edit]) => ({ ...edit, type: "edit", task }));
}

/** Gives `account` the tasks that are assigned to `former`, and the reviews that were asked of it. */
export async function takeOverTasks(project: Project, former: string, account = project.account): Promise<void> {
  for (let more = true; more; ) {
    more = await project.write({
      queue: false,
      plan: async (view) => ((await roleOf(view)) === "viewer" ? [] : reassignments(view, former, account)),
      result: async (_, changes) => changes.length > 0,
    });
  }
}
