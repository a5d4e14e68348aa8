import {
  accountId,
  type DeviceProof,
  fail,
  formatHead,
  isMainPhrase,
  provenDevice,
  suggest,
} from "@openmates/protocol";
import type { Newcomer } from "../codes/answer.ts";
import type { Intent } from "../model/intents.ts";
import { BROWSER_ACCESS, DEVICE_NAME } from "../people/records.ts";
import { deviceRows, memberName, rosterOf } from "../people/roster.ts";
import { currentKey, keysOf } from "../people/successors.ts";
import { type Catalog, findProject, type Invitation } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";
import { numbered, sameName } from "../team/members.ts";
import {
  type AccountDevice,
  accountDevices,
  currentDevices,
  ensureAccountLog,
  firstInLineage,
  PHRASE_NAMES,
  vouchFor,
} from "./account-log.ts";
import { thenReconcile } from "./reconcile.ts";

/** One of your account's devices. */
export interface DeviceInfo {
  /** Its public key, in hex. */
  device_id: string;
  /** What your account calls it. */
  name: string;
  /** A recovery phrase counts as a device. */
  kind: "device" | "recovery_phrase";
  /** Whether it is a browser, which has fewer powers. */
  browser: boolean;
  /** For a browser: the projects that it may enter, by name, or by id where this device lacks one. Otherwise null. */
  projects: string[] | null;
  /** For a paired browser: the address of the app that its link led to. Otherwise null. */
  app_url: string | null;
  /** Whether it is this one. */
  current: boolean;
  /** Unix seconds. Null while the account has never had a second device. */
  added_at: number | null;
  /** The id of the device that added it. */
  added_by: string | null;
}

function presentDevice(session: Session, catalog: Catalog, device: AccountDevice): DeviceInfo {
  const { id, name, recovery, browser, projects, appUrl, addedTime, addedBy } = device;
  return {
    device_id: id,
    name,
    kind: recovery ? "recovery_phrase" : "device",
    browser: !!browser,
    projects: projects?.map((project) => findProject(catalog, project)?.name ?? project) ?? null,
    app_url: appUrl ?? null,
    current: id === session.device.id,
    added_at: addedTime,
    added_by: addedBy === id ? null : addedBy,
  };
}

/** The account's devices, each as added by whoever added its first key. */
export async function listDevices(log: Project): Promise<DeviceInfo[]> {
  const catalog = await log.session.catalog();
  return (await log.read(underFirstKeys)).map((device) => presentDevice(log.session, catalog, device));
}

async function underFirstKeys(view: ProjectView): Promise<AccountDevice[]> {
  const all = await accountDevices(view);
  const listed: AccountDevice[] = [];
  for (const device of all.filter(({ removedAt }) => removedAt === null)) {
    const [firstKey] = await keysOf(view, device.id);
    const { addedBy, addedAt, addedTime } = all.find(({ id }) => id === firstKey) ?? device;
    const adder = addedBy === firstKey ? device.id : await currentKey(view, addedBy);
    listed.push({ ...device, addedBy: adder, addedAt, addedTime });
  }
  return listed.sort((a, b) => a.addedAt[0] - b.addedAt[0]);
}

/** The intents that add a device to the account's log, under a name that no other has. */
export async function addNamedDevice(
  view: ProjectView,
  proof: DeviceProof,
  wanted: string,
  receipt?: string,
): Promise<Intent[]> {
  const names = [...Object.values(PHRASE_NAMES), ...(await currentDevices(view)).map(({ name }) => name)];
  const name = numbered(wanted.trim(), (candidate) => names.some((other) => sameName(other, candidate)));
  return [{ type: "device", proof, receipt }, DEVICE_NAME.put(provenDevice(proof), { name })];
}

export async function admitDevice(log: Project, invitation: Invitation, answer: Newcomer): Promise<void> {
  const { session } = log;
  const proof = await vouchFor(session, answer.proof, answer.browser);
  if (proof.recovery || accountId(proof.first) !== log.account)
    fail("INVALID_INPUT", "Its answer is not a computer's.");
  await session.updateCatalog((catalog) => Object.assign(catalog, { reconcileAt: 0 }));
  const device = provenDevice(proof);
  const added = await log.write({
    queue: false,
    once: ["code", invitation.secret],
    plan: async (view) => [
      ...(await addNamedDevice(view, proof, answer.name, answer.receipt)),
      ...(answer.browser && invitation.access ? [BROWSER_ACCESS.put(device, invitation.access)] : []),
    ],
    result: async (view) => (await currentDevices(view)).find(({ id }) => id === device),
  });
  if (added)
    session.notify("info", `${added.name} is now one of your devices${added.browser ? ", as a browser" : ""}.`);
}

export function requireDevice(devices: AccountDevice[], typed: string): AccountDevice {
  const wanted = typed.trim().toLowerCase();
  // Ids come first, since a thief can give a device any name.
  const byId = wanted.length >= 8 ? devices.filter(({ id }) => id.startsWith(wanted)) : [];
  const [match, ...others] = byId.length > 0 ? byId : devices.filter(({ name }) => sameName(name, wanted));
  if (!match) fail("NOT_FOUND", `You have no device called "${typed}".`, suggest("See them with", "devices.list"));
  if (others.length > 0) {
    const ids = [match, ...others].map(({ id }) => id.slice(0, 16)).join(", ");
    fail("AMBIGUOUS_ID", `Several devices are called "${typed}". Use an id: ${ids}.`);
  }
  return match;
}

/**
 * A device and all that it added, at any remove, except this device, those kept, the main phrase, a phrase that logged
 * this device in, and what these added. Any other spare phrase goes, since a thief may have made it.
 */
async function withDescendants(view: ProjectView, typed: string, keep: string[]): Promise<AccountDevice[]> {
  const devices = await currentDevices(view);
  const target = requireDevice(devices, typed);
  if (isMainPhrase(target.proof)) {
    const advice = suggest("To replace it", "recovery.create", { phrase: null });
    fail("FORBIDDEN", "Only the phrase can remove the phrase.", advice);
  }
  if (target.id === view.device)
    fail("INVALID_INPUT", "That is this computer.", suggest("To remove it, run", "logout"));
  const rows = await deviceRows(view);
  // What a computer added under an earlier key stays or goes with it.
  const [ownKeys, targetKeys] = [await keysOf(view, view.device), await keysOf(view, target.id)];
  const spared = new Set(ownKeys);
  for (const name of keep) for (const key of await keysOf(view, requireDevice(devices, name).id)) spared.add(key);
  const ownAdder = rows.get(ownKeys[0] as string)?.addedBy;
  for (const { id, proof, recovery } of await accountDevices(view)) {
    if (isMainPhrase(proof) || (recovery && id === ownAdder)) spared.add(id);
  }
  const stops = (id: string): boolean => targetKeys.includes(id) || spared.has(id);
  return devices.filter(({ id }) => targetKeys.includes(firstInLineage(rows, id, stops) ?? ""));
}

/** What removing a device did. */
export interface DeviceRemoval {
  /** The device, and all that it had added. */
  removed: DeviceInfo[];
  /** Projects where it has yet to happen. The next commands keep trying. */
  unfinished: string[];
  /** The newest entry of the account's log, as `verify` takes it. */
  head: string;
}

/** What a removal cannot settle in one project: whether it is out of this device's hands, and whom the removed let in. */
async function aftermath(
  view: ProjectView,
  removed: Set<string>,
): Promise<{ beyondReach: boolean; admitted: string[] }> {
  const roster = await rosterOf(view);
  const admitted = new Set<string>();
  for (const { account, addedBy, addedAt } of (await deviceRows(view)).values()) {
    const isFirst = roster[account] && addedAt[0] === (await view.memberState(account))?.joinedAt;
    if (isFirst && account !== view.account && removed.has(addedBy)) admitted.add(await memberName(view, account));
  }
  const beyondReach = !!roster[view.account]?.devices.some((device) => removed.has(device));
  return { beyondReach, admitted: [...admitted] };
}

export async function removeDevice(session: Session, typed: string, keep: string[]): Promise<DeviceRemoval> {
  const log = await ensureAccountLog(session);
  let removed: AccountDevice[] = [];
  const [head, stragglers] = await thenReconcile(session, () =>
    log.write({
      queue: false,
      async plan(view) {
        removed = await withDescendants(view, typed, keep);
        const removals = removed.map(
          ({ id }): Intent => ({ type: "change", change: { type: "device.remove", device: id } }),
        );
        return [...removals, { type: "epoch" }];
      },
      result: (view) => view.head(),
    }),
  );
  if (removed.some(({ recovery }) => recovery)) {
    const advice = suggest("If it was yours, make another", "recovery.create", { lost: true });
    session.notify("warning", "The spare phrase no longer works.", advice);
  }
  const unfinished = new Set(stragglers.map(({ project }) => project));
  const catalog = await session.catalog();
  for (const entry of catalog.projects) {
    const { local, name } = await session.openById(entry.id);
    const { beyondReach, admitted } = await local.read((view) => aftermath(view, new Set(removed.map(({ id }) => id))));
    if (beyondReach && !unfinished.has(name)) {
      unfinished.add(name);
      const advice = suggest("Have an owner remove you, or on another computer run", "sync");
      session.notify("warning", `This computer is shut out of ${name}.`, advice);
    }
    if (admitted.length > 0) {
      session.notify(
        "warning",
        `It had admitted these to ${name}, who stay unless you remove them: ${admitted.join(", ")}`,
      );
    }
  }
  return {
    removed: removed.map((device) => presentDevice(session, catalog, device)),
    unfinished: [...unfinished],
    head: formatHead(head),
  };
}
