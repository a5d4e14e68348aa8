// The middle of a change of key: one transaction puts all that the device stores under the new one.
import { toHex } from "@openmates/crypto";
import { accountId } from "@openmates/protocol";
import { CATALOG_KEY, type Catalog, ownerOfEntry, type ProjectEntry } from "../project/catalog.ts";
import type { KeyChange } from "../project/key-change.ts";
import type { Session } from "../project/session.ts";
import { CARRIED_OVER_KEY, type CarriedOver, type Device, SEALED_BY_KEY } from "../replica/device.ts";
import { Replica } from "../replica/replica.ts";
import { scanRange, type Transaction, type Value, withPrefix } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { certify, isEnrolled } from "./enrol-key.ts";
import { dropReplica } from "./fetch-log.ts";

function logsOf({ projects, accountLog }: Catalog): ProjectEntry[] {
  return accountLog ? [...projects, accountLog] : projects;
}

async function reseal(transaction: Transaction, from: Vault, to: Vault): Promise<void> {
  transaction.scrub();
  for await (const found of scanRange(transaction, withPrefix(""))) {
    const batch = found.flatMap(([name, value]): [string, Value][] => {
      const sealed = typeof value !== "string" && from.reseal(name, value, to);
      return sealed ? [[name, sealed]] : [];
    });
    await transaction.write(batch);
  }
}

function carryOver(device: Device, isCopy: boolean, replaced: string | undefined, account: string): CarriedOver {
  const { seeds = {}, accounts = {} } = device.carriedOver ?? {};
  const former = replaced && [...Object.keys(accounts), replaced];
  return {
    namesKey: toHex(device.vault.namesKey),
    seeds: isCopy ? {} : { ...seeds, [device.id]: toHex(device.seed()) },
    accounts: former ? Object.fromEntries(former.map((id) => [id, account])) : accounts,
  };
}

/** @param left - The projects that the old account has left, which the new one is not in. */
async function enterNewAccount(catalog: Catalog, next: Device, left: ProjectEntry[]): Promise<void> {
  for (const entry of left) entry.account ??= catalog.account;
  for (const entry of catalog.projects) Object.assign(entry, { listedUrl: undefined, backedUp: undefined });
  const fresh = { account: accountId(next.id), proof: await next.prove() };
  Object.assign(catalog, fresh, { accountLog: undefined, unshownPhrase: undefined });
}

/** Does nothing while a log lacks the new key, as one does that another process has just made, or a code is open. */
export function switchKey(session: Session, next: Device, { purpose, from }: KeyChange): Promise<void> {
  const { device } = session;
  const work = async (transaction: Transaction): Promise<void> => {
    const catalog = await session.catalogIn(transaction);
    if (device.id !== from || catalog.keyChange?.to !== next.id) return;
    if (catalog.invitations?.length || catalog.joinings?.length) return;
    const replicas = logsOf(catalog).map(
      (entry) => [entry, new Replica(transaction, ownerOfEntry(session, catalog, entry))] as const,
    );
    for (const [, replica] of replicas) if (!(await isEnrolled(replica, next))) return;

    const left: ProjectEntry[] = [];
    for (const [entry, replica] of replicas) {
      // Its values are sealed under other names than they are stored under, and it is worked out again when needed.
      await replica.dropForecast();
      const isOut = await replica.shutOut();
      if (isOut) left.push(entry);
      if (purpose === "account" || (purpose === "renew" && !isOut))
        entry.formerKey ??= { device: from, account: replica.account };
    }
    const replaced = purpose === "account" ? catalog.account : undefined;
    if (replaced && catalog.accountLog) {
      await dropReplica(transaction, catalog.accountLog.slot);
      catalog.passedOver = [...(catalog.passedOver ?? []), catalog.accountLog.id];
    }
    if (replaced) await enterNewAccount(catalog, next, left);
    else catalog.proof = await certify(device, catalog.proof, next);

    await reseal(transaction, device.vault, next.vault);
    await next.vault.put(transaction, CATALOG_KEY, {
      ...catalog,
      keyReplaced: true,
      revision: (catalog.revision ?? 0) + 1,
    });
    await next.vault.put(
      transaction,
      CARRIED_OVER_KEY,
      carryOver(device, purpose === "copy", replaced, catalog.account),
    );
    await transaction.write([[SEALED_BY_KEY, next.id]]);
  };
  return session.platform.store.write(work, { durable: true });
}
