import { rosterOf } from "../people/roster.ts";
import { ownerOfEntry } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { storeAccess } from "../replica/access.ts";
import { EMBEDDED } from "../transport/address.ts";
import { deviceRows } from "./account-log.ts";
import { isUntouched } from "./fetch-log.ts";

/** What would be lost with this computer, each as a sentence with its remedy. It asks no relay. */
export async function onlyCopies(session: Session): Promise<string[]> {
  if (session.services.token) return [];
  const catalog = await session.catalog();
  const tasks: string[] = [];
  const keys: string[] = [];
  const heldBack: string[] = [];
  for (const entry of catalog.projects) {
    await storeAccess(session.platform.store, ownerOfEntry(catalog, entry, session.device)).read(async (view) => {
      const seat = (await rosterOf(view))[view.account];
      if (!seat?.devices.includes(session.device.id) || (await isUntouched(view))) return;
      // The phrase finds a project through the account's log, so alone it is no use while that is only here.
      const phraseCounts = catalog.accountLog?.relay.url !== EMBEDDED || entry.backedUp !== undefined;
      const rows = await deviceRows(view);
      const others = seat.devices.filter((id) => id !== session.device.id && (phraseCounts || !rows.get(id)?.recovery));
      // The account's phrase, backups and other computers do not reach it.
      if (entry.heldBack && others.length === 0) heldBack.push(entry.name);
      else if (entry.relay.url !== EMBEDDED) {
        if (others.length === 0) keys.push(entry.name);
      } else if ((entry.backedUp ?? 0) < (await view.head()).seq) tasks.push(entry.name);
    });
  }
  const warnings: string[] = [];
  if (heldBack.length > 0) {
    warnings.push(
      `Only this computer can open: ${heldBack.join(", ")}. To give one to your account, run: openmates projects hand-over NAME`,
    );
  }
  if (tasks.length > 0) {
    warnings.push(
      `This computer holds the only current copy of: ${tasks.join(", ")}. ` +
        "Run openmates recovery create once, and then: openmates backup FILE",
    );
  }
  if (keys.length > 0) {
    const remedy =
      catalog.accountLog?.relay.url === EMBEDDED || catalog.relay.url === EMBEDDED
        ? "openmates relay use URL, and then "
        : "";
    warnings.push(
      `This computer holds your only key to: ${keys.join(", ")}. Run ${remedy}openmates recovery create or openmates devices pair`,
    );
  }
  return warnings;
}
