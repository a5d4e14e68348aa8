// A run that waits begins once nothing holds its task up, so whoever lifts a hold starts it. Members may, since finishing
// a dependency is their everyday work. A browser that this computer does not trust may not.
import {
  type Author,
  type LogEvent,
  type ProjectView,
  partBefore,
  type TaskSummary,
  untrustedBrowserEvents,
} from "@openmates/sdk";
import { signer } from "../trust/authors.ts";

/** A dependency that awaits review can be stacked on. */
const LETS_GO = ["done", "cancelled", "awaiting_approval"];

async function liftsHold(view: ProjectView, task: TaskSummary, event: LogEvent): Promise<boolean> {
  const { change, lifecycle } = event;
  if (change.type !== "task.update" && change.type !== "task.trash") return false;
  const before = await partBefore(view, event, "card");
  const after = (await view.open(event, "card")) ?? before;
  if (change.task === task.id) {
    const isEarlier = (after?.startAt ?? 0) < (before?.startAt ?? 0);
    const dropsDependency = !!before?.dependsOn?.some((id) => !after?.dependsOn?.includes(id));
    const isAssigned = change.type === "task.update" && change.assignee !== undefined;
    return !!lifecycle || isAssigned || isEarlier || dropsDependency;
  }
  const ends = change.type === "task.trash" || LETS_GO.includes(lifecycle?.to ?? "");
  if (before?.parent === task.id && (ends || after?.parent !== task.id)) return true;
  return ends && !!task.card.dependsOn?.includes(change.task);
}

/** The untrusted browsers that have lifted a hold on a task since entry `asked`, and the last entry in which one did. */
export async function liftedHolds(
  view: ProjectView,
  task: TaskSummary,
  asked: number,
): Promise<{ seq: number; authors: Author[] } | undefined> {
  const authors = new Map<string, Author>();
  let seq = 0;
  for await (const event of untrustedBrowserEvents(view, asked)) {
    if (!(await liftsHold(view, task, event))) continue;
    const device = await view.signerOf(event.at[0]);
    authors.set(device, signer(event.account, device));
    seq = Math.max(seq, event.at[0]);
  }
  return seq > 0 ? { seq, authors: [...authors.values()] } : undefined;
}
