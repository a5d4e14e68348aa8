import { type InboxEntry, type Project, type ProjectView, type RemovedDevice, removedDevices } from "@openmates/sdk";
import { type Footprint, footprintOf, savedFootprint, saveFootprint } from "../devices/footprint.ts";
import { countedHere, heldBy, judgeTasks } from "../devices/held.ts";
import type { DeviceNamer } from "../devices/names.ts";
import { mayDecide } from "../trust/roles.ts";

/** The inbox is read often, and a device may have written thousands of tasks. */
const NAMED = 3;

export interface RemovalEntry extends InboxEntry {
  device_ids: string[];
}

const undecided = async (view: ProjectView): Promise<RemovedDevice[]> =>
  [...(await removedDevices(view)).values()].filter(({ vouched }) => vouched === undefined);

/** One entry for each removal that holds something back, until its devices are vouched for or distrusted. */
export async function removalEntries(view: ProjectView, nameOf: DeviceNamer): Promise<RemovalEntry[]> {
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
      for await (const { kind, id, title } of heldBy(view, device))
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

/** The device's footprint, less the free tasks that the inbox would pass before it has enough to name. */
async function narrowed(view: ProjectView, device: RemovedDevice): Promise<Footprint> {
  const footprint = await footprintOf(view, device);
  const { suspects } = footprint;
  const held: string[] = [];
  for await (const [id, found] of judgeTasks(view, device, suspects))
    if (found && held.push(id) > NAMED)
      return { ...footprint, suspects: [...held, ...suspects.slice(suspects.indexOf(id) + 1)] };
  return { ...footprint, suspects: held };
}

/** Saves which tasks are free, so that the next inbox judges only those that are held or have changed. */
export async function keepRemovals(project: Project): Promise<void> {
  for (const device of await project.readConfirmed(undecided)) {
    const footprint = await project.readLocal(async (view) => {
      const isCurrent = (await savedFootprint(view, device))?.head.seq === (await view.head()).seq;
      return !isCurrent && (await countedHere(view, device)) && narrowed(view, device);
    });
    if (footprint) await saveFootprint(project, device, footprint);
  }
}
