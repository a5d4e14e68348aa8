import { commitNow } from "@openmates/automation/commit";
import { runIntent, taskOf } from "@openmates/automation/records/run";
import { obeyedMerge, pendingMerge } from "@openmates/automation/review/approvals";
import { submissionOf } from "@openmates/automation/review/record";
import { editIntents, memberName, nameOf } from "@openmates/sdk";
import type { Announcement, Site } from "../config/config.ts";
import { callerFor } from "../runs/transitions.ts";

/** Records that an approval waits for this computer's owner, so that no device goes on saying "merge pending". */
export async function holdApproval(site: Site, taskId: string): Promise<void> {
  let announcement: Announcement | undefined;
  await commitNow(site.project, async (view, newId) => {
    announcement = undefined;
    const task = await taskOf(view, taskId);
    const run = task && (await submissionOf(view, task))?.run;
    const order = run && (await pendingMerge(view, run, task));
    if (!order || (await obeyedMerge(view, run, task, site.own.trust))) return [];
    const message = `${await memberName(view, order.account)} approved it, and the merge waits for you.`;
    announcement = { event: "approval", task: nameOf(view, task), title: task.card.title, message };
    const also = [runIntent(run, { heldApproval: order.seq })];
    return editIntents(view, task, { set: { merge: "unmerged" }, also }, { caller: callerFor(run), newId });
  });
  if (announcement) site.announce(announcement);
}
