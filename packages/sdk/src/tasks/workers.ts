import type { Caller } from "../model/caller.ts";
import type { ProjectView } from "../replica/view.ts";

/**
 * Whether the caller's thread was ever linked to the task, claimed it, started it or submitted it. The whole history
 * counts, or a thread could disconnect itself and then approve its own work.
 */
export async function hasWorkedOn(view: ProjectView, task: string, caller: Caller | undefined): Promise<boolean> {
  if (caller?.thread === undefined) return false;
  for await (const event of view.log.events(task, { reverse: true })) {
    const card = await view.open(event, "card");
    const works = event.lifecycle?.to === "in_progress" || event.lifecycle?.to === "awaiting_approval";
    const threads = [card?.link?.id, card?.claimThread, works ? (await view.open(event, "note"))?.thread : undefined];
    if (threads.some((thread) => thread?.toLowerCase() === caller.thread)) return true;
  }
  return false;
}
