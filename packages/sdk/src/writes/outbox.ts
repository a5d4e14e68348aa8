import type { Failure } from "@openmates/protocol";
import type { Write } from "../model/intents.ts";
import { LocalQueue } from "../replica/local-queue.ts";
import type { ProjectView } from "../replica/view.ts";

export interface RejectedWrite extends Write {
  error: Failure;
}

/** Writes that wait to be sent, in order. */
export const queued = new LocalQueue<Write>("queued", (replica) => replica.dropForecast());
/** Writes that could no longer apply. They stay until the user discards them. */
export const rejected = new LocalQueue<RejectedWrite>("rejected");
/** After a repair: writes to a task that the device which created it has yet to send again. */
export const orphaned = new LocalQueue<RejectedWrite & { task: string }>("orphaned");

export async function hasUnsent(replica: ProjectView): Promise<boolean> {
  return !(await queued.isEmpty(replica)) || !(await orphaned.isEmpty(replica));
}
