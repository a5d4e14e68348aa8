import type { Head } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView, ReplicaOwner } from "../replica/view.ts";
import { browserDevices, untrustedBrowsers } from "./browser-trust.ts";

/** The tasks that browsers changed after entry `after`, each with the last entry in which one did. */
interface Changed {
  after: number;
  head: Head;
  tasks: Map<string, number>;
}

/** A runner asks at every pass, so it reads each entry only once. */
const known = new WeakMap<ReplicaOwner, Changed>();

async function changedByBrowsers(view: ProjectView, after: number): Promise<Changed["tasks"]> {
  const [browsers, head, last] = [await browserDevices(view), await view.head(), known.get(view.owner)];
  const kept = last && last.after <= after && (await view.contains(last.head)) ? last : undefined;
  const tasks = new Map(kept?.tasks);
  for await (const commits of view.changesSince(kept?.head.seq ?? after, head.seq))
    for (const [seq, { device, changes }] of commits)
      for (const change of browsers.has(device) ? changes : [])
        if (change.type === "task.update" || change.type === "task.trash") tasks.set(change.task, seq);
  known.set(view.owner, { after: kept?.after ?? after, head, tasks });
  return tasks;
}

/** What the browsers that this computer does not trust have done to any task since entry `after`, in no order. */
export async function* untrustedBrowserEvents(view: ProjectView, after: number): AsyncGenerator<LogEvent> {
  const browsers = await untrustedBrowsers(view);
  if (browsers.size === 0) return;
  for (const [task, last] of await changedByBrowsers(view, after)) {
    for await (const event of last > after ? view.events(task, { reverse: true, limit: 10 }) : []) {
      if (event.at[0] <= after) break;
      if (browsers.has(await view.signerOf(event.at[0]))) yield event;
    }
  }
}
