import {
  type ChangeOf,
  certifyDevice,
  type DeviceProof,
  type DeviceRow,
  devicesRemovedBy,
  fail,
  isMainPhrase,
  provenDevice,
  RULES_VERSION,
} from "@openmates/protocol";
import { BROWSER_ACCESS, DEVICE_NAME } from "../people/records.ts";
import { deviceRows } from "../people/roster.ts";
import { ownerOfEntry, requireOwnAccount } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { rulesOf } from "../repair/rules-version.ts";
import { Replica } from "../replica/replica.ts";
import type { ProjectView } from "../replica/view.ts";
import { firstCommit } from "./founding.ts";

/** A device that the account has, or once had. */
export interface AccountDevice extends DeviceRow {
  id: string;
  name: string;
  proof: DeviceProof;
  addedTime: number;
  /** On a removed phrase: its own signed agreement, which each project's rules ask for. */
  release?: string;
  /** On a browser: the ids of the projects that it may enter. */
  projects?: string[];
  /** On a browser: where its pairing link led. */
  appUrl?: string;
}

export const PHRASE_NAMES = { main: "recovery-phrase", spare: "spare-phrase" };

export function thisDeviceName({ services }: Session): string {
  return services.deviceName?.().trim().slice(0, 100) || "computer";
}

/** The log of the account's devices and projects, if it has ever needed one. */
export async function findAccountLog(session: Session): Promise<Project | undefined> {
  const catalog = await session.catalog();
  return catalog.accountLog && session.openProject(catalog, catalog.accountLog);
}

export async function ensureAccountLog(session: Session): Promise<Project> {
  requireOwnAccount(session);
  const found = await findAccountLog(session);
  if (found) return found;
  await session.updateCatalog(async (catalog, transaction) => {
    const { relay } = catalog;
    // While a project waits for older clients or relays, so does the account that they would have to read.
    let foundingRules = RULES_VERSION;
    for (const entry of catalog.projects.filter(({ founding }) => !founding)) {
      const rules = await rulesOf(new Replica(transaction, ownerOfEntry(session, catalog, entry)));
      foundingRules = Math.min(foundingRules, rules);
    }
    catalog.accountLog ??= {
      ...firstCommit(session, catalog, "account"),
      name: "your account",
      slot: ++catalog.slotsUsed,
      relay,
      foundingRules,
    };
  });
  const log = (await findAccountLog(session)) as Project;
  await log.land(async () => [DEVICE_NAME.put(session.device.id, { name: thisDeviceName(session) })]);
  return log;
}

/** Every device that the account's log ever had, oldest first. */
export async function accountDevices(view: ProjectView): Promise<AccountDevice[]> {
  const releases = new Map<string, string | undefined>();
  for await (const { change } of view.log.events("log")) {
    for (const { device, release } of devicesRemovedBy(change)) releases.set(device, release);
  }
  const devices: AccountDevice[] = [];
  for (const [id, row] of await deviceRows(view)) {
    const added = (await view.log.event("log", row.addedAt)) ?? fail("STORAGE_ERROR", "The account's log is damaged.");
    const named = (await DEVICE_NAME.read(view, id))?.value.name;
    const { proof } = added.change as ChangeOf<"device.add">;
    const phraseName = proof.recovery && PHRASE_NAMES[isMainPhrase(proof) ? "main" : "spare"];
    const name = phraseName ?? named?.slice(0, 200) ?? id.slice(0, 8);
    const access = row.browser && ((await BROWSER_ACCESS.read(view, id))?.value ?? { projects: [] });
    const [projects, appUrl] = [access?.projects, access?.app_url];
    devices.push({ ...row, id, name, proof, projects, appUrl, addedTime: added.time, release: releases.get(id) });
  }
  return devices.sort((a, b) => a.addedAt[0] - b.addedAt[0]);
}

/** What the account calls each device that it has or once had, by id. It asks no relay. */
export async function deviceNames(session: Session): Promise<Map<string, string>> {
  const devices = (await (await findAccountLog(session))?.readConfirmed(accountDevices)) ?? [];
  return new Map(devices.map(({ id, name }) => [id, name]));
}

export async function currentDevices(view: ProjectView): Promise<AccountDevice[]> {
  return (await accountDevices(view)).filter(({ removedAt }) => removedAt === null);
}

export async function currentPhrases(view: ProjectView): Promise<AccountDevice[]> {
  return (await currentDevices(view)).filter(({ recovery }) => recovery);
}

/** Follows who added whom, from `device` itself, to the first that `stops` or to the end. */
export function firstInLineage(
  rows: Map<string, DeviceRow>,
  device: string,
  stops: (id: string) => boolean,
): string | undefined {
  const seen = new Set<string>();
  for (let id: string | undefined = device; id && !seen.has(id); id = rows.get(id)?.addedBy) {
    if (stops(id)) return id;
    seen.add(id);
  }
}

/** Puts a newcomer's own signed keys at the end of this device's chain of certificates. */
export async function vouchFor(session: Session, own: DeviceProof, browser?: true): Promise<DeviceProof> {
  const { account, proof } = await session.catalog();
  const link = certifyDevice(session.device.signer(), account, provenDevice(own), browser);
  return { ...own, first: proof.first, chain: [...proof.chain, link] };
}
