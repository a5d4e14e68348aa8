import { fullDevices, suggest } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { rosterOf } from "../people/roster.ts";
import { accessTo } from "./catalog.ts";
import type { Session } from "./session.ts";

/** What to tell a person whose account only this computer opens. It asks no relay. */
export async function phraseOffer(session: Session): Promise<Notice | undefined> {
  const catalog = await session.catalog();
  if (session.services.token || catalog.browser || catalog.projects.length === 0) return undefined;
  const roster = catalog.accountLog && (await accessTo(session, catalog, catalog.accountLog).read(rosterOf));
  const seat = roster?.[catalog.account];
  if (seat && fullDevices(seat).length > 1) return undefined;
  const message = "Only this computer opens your account, and nobody can restore its key.";
  return { kind: "info", message, ...suggest("To keep a way back in", "recovery.create") };
}

export async function offerPhrase(session: Session): Promise<void> {
  const offer = await phraseOffer(session);
  if (offer) session.notifyOnce(offer.kind, offer.message, offer);
}
