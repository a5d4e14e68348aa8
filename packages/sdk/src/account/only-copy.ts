import { type Advice, fullDevices, suggest } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { deviceRows, rosterOf } from "../people/roster.ts";
import { accessTo } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { EMBEDDED } from "../transport/address.ts";
import { isUntouched } from "./fetch-log.ts";

/** What would be lost with this computer, each with its remedy. It asks no relay. */
export async function onlyCopies(session: Session): Promise<Notice[]> {
  if (session.services.token) return [];
  const catalog = await session.catalog();
  const tasks: string[] = [];
  const keys: string[] = [];
  const heldBack: string[] = [];
  for (const entry of catalog.projects) {
    await accessTo(session, catalog, entry).read(async (view) => {
      const seat = (await rosterOf(view))[view.account];
      // A browser is disposable, and brings no computer back.
      const keyHolders = seat ? fullDevices(seat) : [];
      if (!keyHolders.includes(session.device.id) || (await isUntouched(view))) return;
      // The phrase finds a project through the account's log, so alone it is no use while that is only here.
      const phraseCounts = catalog.accountLog?.relay.url !== EMBEDDED || entry.backedUp !== undefined;
      const rows = await deviceRows(view);
      const others = keyHolders.filter((id) => id !== session.device.id && (phraseCounts || !rows.get(id)?.recovery));
      // The account's phrase, backups and other computers do not reach it.
      if (entry.heldBack && others.length === 0) heldBack.push(entry.name);
      else if (entry.relay.url !== EMBEDDED) {
        if (others.length === 0) keys.push(entry.name);
      } else if ((entry.backedUp ?? 0) < (await view.head()).seq) tasks.push(entry.name);
    });
  }
  const isLocal = [catalog.accountLog?.relay.url, catalog.relay.url].includes(EMBEDDED);
  const secondKey = isLocal
    ? suggest("Move to a shared relay, and then make a recovery phrase or pair a device", "relay.use", { url: null })
    : suggest("Pair another device, or make a recovery phrase", "recovery.create");
  const risk = (lead: string, names: string[], advice: Advice): Notice[] =>
    names.length > 0 ? [{ kind: "warning", message: `${lead}: ${names.join(", ")}.`, ...advice }] : [];
  return [
    ...risk(
      "Only this computer can open",
      heldBack,
      suggest("Hand each over to your account", "projects.handOver", { name: null }),
    ),
    ...risk(
      "This computer holds the only current copy of",
      tasks,
      suggest("Make a recovery phrase once, and then a backup", "backup", { file: null }),
    ),
    ...risk("This computer holds your only key to", keys, secondKey),
  ];
}
