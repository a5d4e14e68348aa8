import { type Author, authorOf, type ProjectView, type TaskSummary } from "@openmates/sdk";
import type { Trust } from "../computer/settings.ts";
import { type Order, ordersCountFrom, type StoredRun } from "../records/run.ts";
import { signer, trustCheck } from "../trust/authors.ts";
import { mayDecide } from "../trust/roles.ts";

/** People's approvals of the very commit that no merge has answered, newest first. */
export async function openApprovals(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<Order[]> {
  if (task.status !== "awaiting_approval") return [];
  const since = Math.max(await ordersCountFrom(view, task), run.merge?.order ?? 0);
  const open: Order[] = [];
  for (const order of run.orders.toReversed()) {
    const isDue = order.type === "merge" && order.commit === run.commit && order.seq > since;
    if (isDue && (await mayDecide(view, order.account))) open.push(order);
  }
  return open;
}

/** The approval that the run's computer has yet to look at. */
export async function pendingMerge(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<Order | undefined> {
  return (await openApprovals(view, run, task)).find(({ seq }) => seq > run.heldApproval);
}

/** The approval that the run's computer has left for its owner to confirm. */
export async function heldApproval(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<Order | undefined> {
  const [newest] = run.heldApproval > 0 ? await openApprovals(view, run, task) : [];
  return newest?.seq === run.heldApproval ? newest : undefined;
}

/** Whoever named the task's present reviewer. A card that was copied in asks nobody. */
async function askerOf(view: ProjectView, task: TaskSummary): Promise<Author | undefined> {
  let reviewer: string | undefined;
  let asker: Author | undefined;
  for await (const event of view.events(task.id)) {
    const card = await view.open(event, "card");
    if (!card || card.reviewer === reviewer) continue;
    reviewer = card.reviewer;
    asker =
      event.change.type === "task.update" ? await authorOf(view, event, await view.open(event, "note")) : undefined;
  }
  return asker;
}

/** Makes the test of whose orders this computer carries out with its owner's git credentials. */
export async function mergeCheck(
  view: ProjectView,
  task: TaskSummary,
  trust: Trust = {},
): Promise<(order: Order) => boolean> {
  const { reviewer } = task.card;
  const asker = reviewer && (await askerOf(view, task));
  const asked = asker && (await trustCheck(view))(asker) ? [reviewer] : [];
  const members = [...(trust.members ?? []), ...(trust.mergers ?? []), ...asked];
  const trusts = await trustCheck(view, { all: trust.all, members });
  return (order) => trusts(signer(order.account, order.device));
}

/** The approval that this computer acts on. One that it has held counts once its sender is trusted. */
export async function obeyedMerge(
  view: ProjectView,
  run: StoredRun,
  task: TaskSummary,
  trust: Trust | undefined,
): Promise<Order | undefined> {
  const open = await openApprovals(view, run, task);
  return open.length > 0 ? open.find(await mergeCheck(view, task, trust)) : undefined;
}
