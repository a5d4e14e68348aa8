import { fail, suggest } from "@openmates/protocol";
import { memberName } from "../people/roster.ts";
import { accessTo, DEFAULT_PROJECT_NAME, findProject } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { currentDevices, findAccountLog } from "./account-log.ts";
import { dropEmptyDefault, dropReplica, type FetchedLog, freeProjectName } from "./fetch-log.ts";
import { reconcileIfReachable } from "./reconcile.ts";

/** Other computers would go on counting this one among their own. */
export async function requireFreeToLogIn(session: Session): Promise<void> {
  const devices = (await (await findAccountLog(session))?.local.read(currentDevices)) ?? [];
  if (devices.some(({ id, recovery }) => !recovery && id !== session.device.id)) {
    const advice = suggest("Log out first", "logout");
    fail("INVALID_STATE", "This computer shares another account with other devices.", advice);
  }
}

/** As after a join, a computer's one project is its default, so that its first command founds no other. */
async function useOnlyProject(session: Session): Promise<void> {
  const name = await session.updateCatalog((catalog) => {
    const [only, another] = catalog.projects;
    // A browser can found none, so it takes the first of several.
    if (!only || (another && !catalog.browser) || catalog.defaultProject) return undefined;
    catalog.defaultProject = only.id;
    return only.name;
  });
  if (name) session.notify("info", `${name} is your default project.`);
}

/**
 * Makes a fetched account's log this device's own. The projects that were here stay.
 * @param options.holdBack - Keep them from the account until their user hands them over.
 * @param options.bring - Lists projects that the account's log cannot lead to, before the others are fetched.
 */
export async function enterAccount(
  session: Session,
  fetched: FetchedLog,
  { holdBack, bring }: { holdBack?: boolean; bring?: () => Promise<void> },
): Promise<void> {
  const { id, slot, relay, kind } = fetched;
  const access = accessTo(session, await session.catalog(), fetched);
  const { own, userName } = await access.read(async (view) => {
    const device = (await currentDevices(view)).find((listed) => listed.id === session.device.id);
    if (kind !== "account" || !device) fail("NOT_FOUND", "This device is not in that account.");
    return { own: device, userName: await memberName(view, device.account) };
  });
  await dropEmptyDefault(session);
  const earlier = await session.updateCatalog(async (catalog, transaction) => {
    if (catalog.accountLog?.id === id) {
      if (catalog.accountLog.slot !== slot) await dropReplica(transaction, slot);
      return [];
    }
    if (catalog.accountLog) await dropReplica(transaction, catalog.accountLog.slot);
    for (const entry of catalog.projects) {
      entry.account ??= catalog.account;
      entry.heldBack = holdBack;
      delete entry.listedUrl;
    }
    const oldDefault = findProject(catalog, DEFAULT_PROJECT_NAME);
    if (oldDefault) {
      oldDefault.sharedName ??= oldDefault.name;
      oldDefault.name = freeProjectName(catalog, `${DEFAULT_PROJECT_NAME}-${own.name}`);
    }
    const accountLog = { id, slot, relay, name: "your account" };
    const { account, proof, browser } = own;
    catalog.browser = browser;
    Object.assign(catalog, { account, proof, userName, relay, accountLog, defaultProject: null, reconcileAt: 0 });
    return catalog.projects.map(({ name }) => name);
  });
  session.notify(
    "info",
    `This ${own.browser ? "browser" : "computer"} is logged in as ${userName}, under the name ${own.name}.`,
  );
  await bring?.();
  await reconcileIfReachable(session);
  if (earlier.length === 0 || own.browser) await useOnlyProject(session);
  else {
    const names = earlier.join(", ");
    const advice = suggest("To see them", "tasks.list", { project: earlier[0] });
    session.notify("info", `The tasks that were on this computer are still here, in: ${names}.`, advice);
    const how = suggest("To give one to this account and its other computers, run", "projects.handOver", {
      name: null,
    });
    if (holdBack) session.notify("info", "Only this computer can open them.", how);
  }
}
