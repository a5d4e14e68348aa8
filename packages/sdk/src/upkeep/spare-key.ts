import { fullDevices, OpenMatesError, suggest } from "@openmates/protocol";
import { isUntouched } from "../account/fetch-log.ts";
import { deviceRows, rosterOf } from "../people/roster.ts";
import { keysOf } from "../people/successors.ts";
import { accessTo } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { EMBEDDED } from "../transport/address.ts";
import { beginKeyChange, finishKeyChange, retireFormerKeys } from "./change-key.ts";

/** How long plain commands leave a change of key alone that could not be finished. */
const RETRY_SECONDS = 60;

/** Whether a phrase that its user has seen, or another computer, opens the account and each project. It asks no relay. */
async function hasAnotherWayIn(session: Session): Promise<boolean> {
  const catalog = await session.catalog();
  if (!catalog.accountLog || catalog.unshownPhrase) return false;
  for (const entry of [catalog.accountLog, ...catalog.projects]) {
    const isCovered = await accessTo(session, catalog, entry).read(async (view) => {
      const seat = (await rosterOf(view))[view.account];
      const isAccountLog = entry === catalog.accountLog;
      if (!seat || !fullDevices(seat).includes(view.device)) return !isAccountLog;
      if (!isAccountLog && (await isUntouched(view))) return true;
      const [rows, own] = [await deviceRows(view), await keysOf(view, view.device)];
      if (entry.relay.url !== EMBEDDED) return fullDevices(seat).some((id) => !own.includes(id));
      // Only a phrase opens the relay on this computer, and only by way of the account's log there.
      return catalog.accountLog?.relay.url === EMBEDDED && seat.devices.some((id) => rows.get(id)?.recovery);
    });
    if (!isCovered) return false;
  }
  return true;
}

/** Goes on with a change of key, and begins the one that ends a spare which is no longer needed. */
export async function attendKey(session: Session): Promise<void> {
  if (session.platform.keyStore.spare && (await hasAnotherWayIn(session)))
    await beginKeyChange(session, { purpose: "renew", spare: false });
  const { keyChange: change } = await session.catalog();
  if (!change) return retireFormerKeys(session);
  if (Math.abs(session.now() - (change.failedAt ?? -Infinity)) < RETRY_SECONDS) return;
  try {
    if (!(await finishKeyChange(session))) return;
  } catch (error) {
    if (error instanceof OpenMatesError)
      await session.updateCatalog(({ keyChange }) => Object.assign(keyChange ?? {}, { failedAt: session.now() }));
    throw error;
  }
  if (change.purpose === "account") {
    const advice = suggest("To get its recovery phrase", "account.replace");
    session.notify("warning", "Your new account has taken over from the old one.", advice);
  } else if (!change.spare) {
    const done = "the spare of this computer's key is erased, and the key is replaced";
    session.notify("info", `Now that you have another way in, ${done}.`);
  }
}

/** For a call that gives the account another way in. It waits until the caller has had the call's result. */
export function attendKeyAtClose(session: Session): void {
  if (!session.platform.keyStore.spare) return;
  // The next command tries again, and reports what is wrong.
  session.beforeClose(() => attendKey(session).catch(() => {}));
}
