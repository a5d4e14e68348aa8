import { type Commit, rowKey, shortId } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { memberName } from "../people/roster.ts";
import { LocalQueue } from "../replica/local-queue.ts";
import type { ProjectView } from "../replica/view.ts";

/** News that the user must not miss. It waits here, since a background process may be the one that learns it. */
export const untold = new LocalQueue<Notice>("untold");

const FIELD_NAMES: Record<string, string> = {
  due: "due date",
  startAt: "start time",
  autoClaim: "auto-claim",
  blocked: "block reason",
  link: "thread link",
  claimThread: "claim",
  pullRequestUrl: "pull request",
};

/** Notes the edits of this account that these commits replaced, and those of others that this device's replaced. */
export async function noteCollisions(replica: ProjectView, commits: [seq: number, commit: Commit][]): Promise<void> {
  for (const [seq, commit] of commits) {
    for (const [index, change] of commit.changes.entries()) {
      if (change.type !== "task.update" || !change.note) continue;
      const event = await replica.log.event(change.task, [seq, index]);
      for (const { field, account, version } of (event && (await replica.open(event, "note"))?.replaced) || []) {
        const won = commit.device === replica.owner.device.id;
        if (!won && account !== replica.account) continue;
        const task = shortId((await replica.log.row(rowKey.task(change.task)))?.number ?? 0);
        const other = won ? account : commit.account;
        const who = other === replica.account ? "another of your devices" : await memberName(replica, other);
        const what = `change to the ${Object.hasOwn(FIELD_NAMES, field) ? FIELD_NAMES[field] : field} of ${task}`;
        const news = won
          ? `Your queued ${what} replaced one from ${who}. That one`
          : `Your ${what} was replaced by a later one from ${who}. Yours`;
        const message = `${news} is kept as version ${version}; see: openmates tasks history ${task}`;
        await untold.add(replica, { kind: "conflict", message });
      }
    }
  }
}
