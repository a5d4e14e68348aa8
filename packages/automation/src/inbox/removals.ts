import { type InboxEntry, type Project, type ProjectView, type RemovedDevice, removedDevices } from "@openmates/sdk";
import type { ProjectSettings } from "../computer/settings.ts";
import { countedHere, heldBy } from "../devices/held.ts";
import type { DeviceNamer } from "../devices/names.ts";
import { keepSubjects } from "../devices/subjects.ts";
import { mayDecide } from "../trust/roles.ts";
import { projectSettings } from "../trust/shared-records.ts";

/** The inbox is read often, and a device may have written thousands of tasks. */
const NAMED = 3;

export interface RemovalEntry extends InboxEntry {
  device_ids: string[];
}

const undecided = async (view: ProjectView): Promise<RemovedDevice[]> =>
  [...(await removedDevices(view)).values()].filter(({ vouched }) => vouched === undefined);

/** One entry for each removal that holds something back, until its devices are vouched for or distrusted. */
export async function removalEntries(
  view: ProjectView,
  own: ProjectSettings,
  nameOf: DeviceNamer,
): Promise<RemovalEntry[]> {
  if (!(await mayDecide(view, view.account))) return [];
  const removals = new Map<string, RemovedDevice[]>();
  for (const device of await undecided(view)) {
    const key = `${device.account} ${device.removedAt}`;
    removals.set(key, [...(removals.get(key) ?? []), device]);
  }
  const entries: RemovalEntry[] = [];
  for (const devices of removals.values()) {
    const held = new Set<string>();
    for (const device of devices) {
      for await (const { kind, id, title } of heldBy(view, own, device))
        if (held.add(["schedule", "webhook", "member"].includes(kind) ? title : id).size > NAMED) break;
    }
    if (held.size === 0) continue;
    const names = await Promise.all(devices.map((device) => nameOf(view, device)));
    entries.push({
      kind: "removed_device",
      task_id: null,
      short_id: null,
      status: null,
      title: `What ${names.join(", ")} wrote is on hold`,
      detail: [...held].slice(0, NAMED).join(", ") + (held.size > NAMED ? " and more" : ""),
      since: (await view.timeOf(devices[0]?.removedAt ?? 0)) ?? 0,
      device_ids: devices.map(({ id }) => id),
    });
  }
  return entries;
}

export async function keepRemovals(project: Project): Promise<void> {
  const own = await projectSettings(project);
  const devices = await project.readConfirmed(async (view) => {
    const counted: RemovedDevice[] = [];
    for (const device of await undecided(view)) if (await countedHere(view, own, device)) counted.push(device);
    return counted;
  });
  await keepSubjects(project, devices);
}
