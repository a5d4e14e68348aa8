// The app's service worker words its notifications with these, so nothing here may need a page.
import type { InboxItem } from "@openmates/sdk";
import { dotted, inWords } from "../ui/format.ts";
import { withStatusName } from "../ui/status-names.ts";

const NAMES: Record<string, string> = {
  run_failed: "Failed run",
  run_interrupted: "Interrupted run",
  assistant_failed: "Failed",
  assistant_idle: "Not running",
  rejected: "Sent back",
  assigned: "Assigned to you",
  mention: "Mentioned",
  quiet_claim: "Gone quiet",
};
const MOST_AT_ONCE = 3;

const kindName = ({ kind }: InboxItem): string => NAMES[kind] ?? inWords(kind);

export function summaryOf(item: InboxItem): string {
  const { by, count = 1, detail, for_others, snoozed_until } = item;
  const said = detail && ["changed", "unblocked"].includes(item.kind) ? withStatusName(detail) : detail;
  const who = by && (count > 1 ? `${by} and ${count - 1} more` : by);
  return dotted(kindName(item), snoozed_until ? "Snoozed" : for_others && "For others", who, said?.slice(0, 300));
}

/** The screen of its project on which an item is dealt with. */
export function screenOf({ kind, short_id, task_id }: InboxItem): string {
  const task = short_id ?? task_id;
  return task ? `${kind === "review" || kind === "queue_paused" ? "review" : "task"}/${task}` : "overview";
}

/** One notification for each new item, or one for them all, which has no `item`. */
export function notificationsFor(items: InboxItem[]): { title: string; body: string; tag: string; item?: InboxItem }[] {
  if (items.length > MOST_AT_ONCE)
    return [{ title: "OpenMates", body: `${items.length} new items wait for you.`, tag: "several" }];
  return items.map((item) => ({
    title: item.title,
    body: summaryOf(item),
    tag: `${item.project_id}/${item.task_id}/${item.kind}`,
    item,
  }));
}
