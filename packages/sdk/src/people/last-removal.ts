import { devicesRemovedBy } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

/** The newest removal of a member or a device. Of one commit it is the first, since tokens that end with it follow. */
export async function lastRemoval({ log }: ProjectView): Promise<LogEvent | undefined> {
  let found: LogEvent | undefined;
  for await (const event of log.events("log", { reverse: true, limit: 8 })) {
    if (found && event.at[0] < found.at[0]) break;
    if (event.change.type === "member.remove" || devicesRemovedBy(event.change).length > 0) found = event;
  }
  return found;
}
