import { devicesRemovedBy } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

/** The newest change that removed a member or a device. */
export async function lastRemoval({ log }: ProjectView): Promise<LogEvent | undefined> {
  for await (const event of log.events("log", { reverse: true, limit: 8 })) {
    if (event.change.type === "member.remove" || devicesRemovedBy(event.change).length > 0) return event;
  }
}
