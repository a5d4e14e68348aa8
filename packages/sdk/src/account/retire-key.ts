// The second half of a change of key: the new key removes the old one from each log.
import type { Role } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { proofOf } from "../people/enrolment.ts";
import { DEVICE_NAME, VOUCH } from "../people/records.ts";
import { formerDevices } from "../people/removed-devices.ts";
import { deviceRows, roleOf, rosterOf } from "../people/roster.ts";
import { keysOf } from "../people/successors.ts";
import { findProject } from "../project/catalog.ts";
import type { FormerKey } from "../project/key-change.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { takeOverTasks } from "./take-over.ts";

/** What this computer wrote under its earlier keys goes on counting. */
async function vouches(view: ProjectView, { device, account }: FormerKey): Promise<Intent[]> {
  if ((await view.state()).kind === "account" || (await roleOf(view)) === "viewer") return [];
  // The word of a replaced account counts for nothing with its own earlier keys unless this one is vouched for.
  const keys = account === view.account ? [device] : await keysOf(view, device);
  return keys.filter((key) => key !== view.device).map((key) => VOUCH.put(key, { vouched: true }));
}

/** The vouch lands with the removal, so that no run or schedule is held up in between. */
async function removal(view: ProjectView, former: FormerKey): Promise<Intent[]> {
  const { device, account } = former;
  const seat = (await rosterOf(view))[account];
  const isOwn = account === view.account;
  if (!(isOwn ? seat?.devices.includes(device) : seat)) return [];
  const name = (await DEVICE_NAME.read(view, device))?.value.name;
  return [
    { type: "change", change: isOwn ? { type: "device.remove", device } : { type: "member.remove", account } },
    { type: "epoch" },
    ...(await vouches(view, former)),
    ...(name ? [DEVICE_NAME.put(device, { name: `${name} (earlier key)` })] : []),
  ];
}

/** The rules end a token with the device that made it, so those that the removal ended are admitted again. */
async function readmissions(view: ProjectView, { device }: FormerKey, now: number): Promise<Intent[]> {
  const retiredAt = (await formerDevices(view)).get(device)?.removedAt;
  if (!retiredAt || (await view.signerOf(retiredAt)) !== view.device || (await roleOf(view)) !== "owner") return [];
  const roles = new Map<string, Role>();
  for await (const { change } of view.log.events("log"))
    if (change.type === "member.add" || change.type === "member.role") roles.set(change.account, change.role);
  const intents: Intent[] = [];
  for (const [id, { account, addedBy, expires }] of await deviceRows(view)) {
    const role = roles.get(account);
    if (!role || addedBy !== device || expires === null || expires <= now) continue;
    if ((await view.memberState(account))?.removedAt !== retiredAt) continue;
    intents.push(
      { type: "change", change: { type: "member.add", account, role } },
      { type: "device", proof: await proofOf(view, id), expires },
    );
  }
  return intents;
}

async function grants(view: ProjectView, { account }: FormerKey): Promise<Intent[]> {
  if (account === view.account || (await roleOf(view)) === "viewer") return [];
  const had = (await view.memberState(account))?.grants ?? [];
  return had.map((ai) => ({ type: "change", change: { type: "grant.add", ai } }));
}

/** Safe to repeat, and to run in many processes at once. */
export async function retireKey(log: Project, former: FormerKey): Promise<void> {
  const { session } = log;
  const unlessOut = (plan: (view: ProjectView) => Promise<Intent[]>) => async (view: ProjectView) =>
    (await view.shutOut()) ? [] : plan(view);
  await log.land(unlessOut((view) => removal(view, former)));
  await log.land(
    // Members who run 0.1.0 heed only a vouch that comes after the removal.
    unlessOut(async (view) => [
      ...(await vouches(view, former)),
      ...(await readmissions(view, former, session.now())),
      ...(await grants(view, former)),
    ]),
    ["retire key", former.device],
  );
  if (former.account !== log.account) await takeOverTasks(log, former.account);
  await session.updateCatalog((catalog) => {
    const entry = findProject(catalog, log.id);
    if (entry?.formerKey?.device === former.device) delete entry.formerKey;
  });
}
