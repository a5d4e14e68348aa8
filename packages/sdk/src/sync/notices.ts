import { type Commit, rowKey, suggest } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { fieldOf } from "../model/task-fields.ts";
import { memberName } from "../people/roster.ts";
import { LocalQueue } from "../replica/local-queue.ts";
import type { ProjectView } from "../replica/view.ts";

/** News that the user must not miss. It waits here, since a background process may be the one that learns it. */
export const untold = new LocalQueue<Notice>("untold");

/** Queues a notice for each edit of this account that these commits replaced, and each edit that this device replaced. */
export async function noteCollisions(replica: ProjectView, commits: [seq: number, commit: Commit][]): Promise<void> {
  for (const [seq, commit] of commits) {
    for (const [index, change] of commit.changes.entries()) {
      if (change.type !== "task.update" || !change.note) continue;
      const event = await replica.log.event(change.task, [seq, index]);
      for (const { field, account, version } of (event && (await replica.open(event, "note"))?.replaced) || []) {
        const won = commit.device === replica.owner.device.id;
        if (!won && account !== replica.account) continue;
        const task = (await replica.loadTaskKeys()).taskName(
          (await replica.log.row(rowKey.task(change.task)))?.number ?? 0,
        );
        const other = won ? account : commit.account;
        const who = other === replica.account ? "another of your devices" : await memberName(replica, other);
        const what = `change to the ${fieldOf(field).label} of ${task}`;
        const news = won
          ? `Your queued ${what} replaced one from ${who}. That one`
          : `Your ${what} was replaced by a later one from ${who}. Yours`;
        const advice = suggest("See", "tasks.history", { id: task, project: replica.project });
        await untold.add(replica, { kind: "conflict", message: `${news} is kept as version ${version}.`, ...advice });
      }
    }
  }
}
