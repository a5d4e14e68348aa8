// Which tasks and cards a round looks at, beyond those that the service lists as changed.
import { BRIDGE_LINK, isClosed, type ProjectView, rowKey, subjectOf, withPrefix } from "@openmates/sdk";
import type { Linked } from "./link.ts";
import type { Pulling } from "./pull.ts";
import { readOwn } from "./push.ts";
import type { Progress } from "./settings.ts";

const LINKS = rowKey.record(BRIDGE_LINK, "");
const MOST_IN_HAND = 10;
const MOST_SWEPT_LINKS = 1000;

async function linkedTasks(view: ProjectView, after = "", limit?: number): Promise<string[]> {
  const rows = await view.log.rowRange({ ...withPrefix(LINKS), from: `${LINKS}${after}!`, limit });
  return rows.map(([key]) => key.slice(LINKS.length));
}

/** The tasks that changed after `head`: all that have cards, if that is no longer in the log. */
export async function changedTasks(view: ProjectView, head: Progress["head"]): Promise<Iterable<string>> {
  if (!head || head.hash !== (await view.log.hashAt(head.seq))) return linkedTasks(view);
  const tasks = new Set<string>();
  for await (const commits of view.changesSince(head.seq)) {
    for (const [, { changes }] of commits) {
      // A task that is made together with its link is in step.
      const made = new Set(changes.flatMap((change) => (change.type === "task.create" ? change.task : [])));
      for (const change of changes) {
        const isLink = change.type === "record.put" && change.kind === BRIDGE_LINK;
        const task = isLink ? change.id : subjectOf(change);
        if ((isLink || change.type === "task.update" || change.type === "comment.add") && !made.has(task))
          tasks.add(task);
      }
    }
  }
  return tasks;
}

/** Tasks whose cards are likeliest to get a comment: questions first, then the most recently changed. */
export async function tasksInHand(view: ProjectView, bridge: Pulling): Promise<Linked[]> {
  const tasks = await view.select({ buckets: ["blocked", "in_progress", "awaiting_approval"] });
  tasks.sort((a, b) => Number(b.status === "blocked") - Number(a.status === "blocked") || b.updatedAt - a.updatedAt);
  const found: Linked[] = [];
  for (const { id, card } of tasks) {
    const linked = card.aliases && (await readOwn(view, bridge, id));
    if (linked && found.push(linked) === MOST_IN_HAND) break;
  }
  return found;
}

/** The next few open tasks in turn, and where to go on from. */
export async function tasksToSweep(view: ProjectView, bridge: Pulling, after = ""): Promise<[Linked[], after: string]> {
  const found: Linked[] = [];
  const ids = await linkedTasks(view, after, MOST_SWEPT_LINKS);
  for (const id of ids) {
    const linked = await readOwn(view, bridge, id);
    if (linked && !isClosed(linked.task.status) && found.push(linked) === bridge.adapter.sweep.cards)
      return [found, id];
  }
  return [found, ids.length === MOST_SWEPT_LINKS ? (ids.at(-1) as string) : ""];
}
