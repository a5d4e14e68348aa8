import {
  fail,
  formerDevices,
  type Project,
  type RemovedDevice,
  type Session,
  sameName,
  suggest,
  VOUCH,
} from "@openmates/sdk";
import type { HeldItem, RemovedDeviceInfo, RemovedDeviceList, VouchResult } from "../results/devices.ts";
import { mayDecide } from "../trust/roles.ts";
import { heldBy } from "./held.ts";
import { deviceNamer } from "./names.ts";

const SHORTEST_ID = 8;

/** A removed device, as one project knows it. */
interface Found {
  project: Project;
  device: RemovedDevice;
  name: string;
}

/** In the projects where this account can vouch. */
async function findRemoved(session: Session, read: "read" | "readLocal" = "read"): Promise<Found[]> {
  const nameOf = await deviceNamer(session);
  const found: Found[] = [];
  for (const project of await session.withoutAdmitting(() => session.allProjects())) {
    await project[read](async (view) => {
      for (const device of (await mayDecide(view, view.account)) ? (await formerDevices(view)).values() : [])
        found.push({ project, device, name: await nameOf(view, device) });
    });
  }
  return found;
}

function select(all: Found[], names: string[]): Found[] {
  const chosen = names.flatMap((typed) => {
    const wanted = typed.trim().toLowerCase();
    // Ids come first, since a thief can give a device any name.
    const byId = wanted.length >= SHORTEST_ID ? all.filter(({ device }) => device.id.startsWith(wanted)) : [];
    const matches = byId.length > 0 ? byId : all.filter(({ name }) => sameName(name, wanted));
    const ids = [...new Set(matches.map(({ device }) => device.id.slice(0, 16)))];
    if (ids.length === 0)
      fail("NOT_FOUND", `No removed device is called "${typed}".`, suggest("See", "devices.removed"));
    if (ids.length > 1)
      fail("AMBIGUOUS_ID", `Several removed devices are called "${typed}". Use an id: ${ids.join(", ")}.`);
    return matches;
  });
  return [...new Set(chosen)];
}

function itemsOf({ project, device }: Found): Promise<HeldItem[]> {
  return project.readLocal(async (view) => {
    const items: HeldItem[] = [];
    for await (const held of heldBy(view, device)) items.push({ project: project.name, ...held });
    return items;
  });
}

/** What a removal holds back. The removal has already been made, so a failure here is only a warning. */
export async function heldByRemoval(session: Session, ids: string[]): Promise<HeldItem[]> {
  const items = new Map<string, HeldItem>();
  try {
    for (const found of await findRemoved(session, "readLocal"))
      if (ids.includes(found.device.id)) for (const item of await itemsOf(found)) items.set(JSON.stringify(item), item);
  } catch (error) {
    session.notify("warning", `What it wrote could not be listed. ${(error as Error).message}`);
  }
  return [...items.values()];
}

export async function listRemoved(session: Session, names?: string[]): Promise<RemovedDeviceList> {
  const all = await findRemoved(session);
  const devices = new Map<string, RemovedDeviceInfo>();
  for (const found of names?.length ? select(all, names) : all) {
    const { id, vouched } = found.device;
    if (vouched) continue;
    const info = devices.get(id) ?? { device_id: id, name: found.name, distrusted: true, held: [] };
    info.distrusted &&= vouched === false;
    info.held = info.held.concat(await itemsOf(found));
    devices.set(id, info);
  }
  return { devices: [...devices.values()].filter(({ held }) => names?.length || held.length > 0) };
}

/** Records whether this account vouches for removed devices in each project, where all its computers read it. */
export async function vouch(session: Session, names: string[], vouched: boolean): Promise<VouchResult> {
  if (names.length === 0) fail("USAGE", "Name a removed device.", suggest("See them with", "devices.removed"));
  const chosen = select(await findRemoved(session), names);
  const projects = [...new Set(chosen.map(({ project }) => project))];
  for (const project of projects) {
    const own = chosen.filter((found) => found.project === project);
    await project.land(async () => own.map(({ device }) => VOUCH.put(device.id, { vouched })));
  }
  return { names: [...new Set(chosen.map(({ name }) => name))], projects: projects.map(({ name }) => name) };
}
