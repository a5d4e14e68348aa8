import { fail, fullDevices, OpenMatesError, retryWith, suggest } from "@openmates/protocol";
import { rosterOf } from "../people/roster.ts";
import { requireOwnAccount } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { deleteRange, withPrefix } from "../store/store.ts";
import { EMBEDDED } from "../transport/address.ts";
import { orphaned, queued, rejected } from "../writes/outbox.ts";
import { onlyCopies } from "./only-copy.ts";
import { reconcileIfReachable } from "./reconcile.ts";

async function requireNothingLost(session: Session): Promise<void> {
  await reconcileIfReachable(session);
  const losses: string[] = [];
  for (const project of await session.allProjects()) {
    await project.catchUp();
    const unsent = await project.local.read(async (view) => [
      ...(await queued.names(view)),
      ...(await rejected.names(view)),
      ...(await orphaned.names(view)),
    ]);
    if (unsent.length > 0)
      losses.push(`${project.name} has writes that never reached its relay (${unsent.length}). A sync may send them.`);
  }
  losses.push(...(await onlyCopies(session)).map(({ message, next }) => `${message} ${next?.purpose}.`));
  if (losses.length > 0)
    fail("INVALID_STATE", losses.join("\n"), retryWith("To log out and lose that", { force: true }));
}

/** Takes this device out of a shared log, unless it is its account's last computer. Those who remain change the key. */
async function stepOut(log: Project): Promise<void> {
  if (log.isEmbedded || (await log.local.read((view) => view.shutOut()))) return;
  const device = log.session.device.id;
  await log.write({
    queue: false,
    async plan(view) {
      const roster = await rosterOf(view);
      const seat = roster[view.account];
      if (!seat?.devices.includes(device) || fullDevices(seat).join() === device) return [];
      return [{ type: "change", change: { type: "device.remove", device } }];
    },
    result: async (view) => {
      if (!Object.values(await rosterOf(view)).some(({ token }) => token?.madeBy === device)) return;
      log.session.notify("warning", `The tokens that this computer made for ${log.name} end with it.`);
    },
  });
}

async function erase(session: Session): Promise<void> {
  const { store, keyStore, catalogBackup } = session.platform;
  const { projects, accountLog } = await session.catalog();
  // The list goes first, so that a logout which is cut short leaves nothing listed that is gone.
  await session.updateCatalog((catalog) =>
    Object.assign(catalog, { projects: [], accountLog: undefined, defaultProject: null, links: {}, unlinkedUse: [] }),
  );
  if (catalogBackup?.hasEmbeddedRelay() ?? [...projects, accountLog].some((entry) => entry?.relay.url === EMBEDDED)) {
    const embedded = await session.transport({ url: EMBEDDED });
    for (const id of (await embedded.projects?.()) ?? []) await embedded.forget?.(id);
  }
  await store.write(
    async (transaction) => {
      transaction.scrub();
      await deleteRange(transaction, withPrefix(""));
    },
    { durable: true },
  );
  await keyStore.destroy();
}

/**
 * Removes this device from its account, then erases its key and all that it holds. The session is spent afterwards.
 * @returns The names of the logs that still list it.
 */
export async function logOut(session: Session, force: boolean): Promise<string[]> {
  requireOwnAccount(session);
  if (!force) await session.withoutAdmitting(() => requireNothingLost(session));
  const catalog = await session.catalog();
  const logs = catalog.accountLog ? [...catalog.projects, catalog.accountLog] : catalog.browser ? catalog.projects : [];
  const stillListed: string[] = [];
  for (const entry of logs) {
    try {
      await stepOut(await session.openProject(catalog, entry));
    } catch (error) {
      if (!(error instanceof OpenMatesError)) throw error;
      if (!force) fail(error.code, error.message, retryWith("To log out all the same", { force: true }));
      const advice = catalog.accountLog && suggest("Remove it from another", "devices.remove", { name: null });
      session.notify("warning", `This device is still listed in ${entry.name}.`, advice);
      stillListed.push(entry.name);
    }
  }
  await erase(session);
  return stillListed;
}
