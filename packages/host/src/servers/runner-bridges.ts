import { serveBridges } from "@openmates/bridges/sync";
import type { Session } from "@openmates/sdk";
import { runnerLink } from "./runner-link.ts";

/** A runner also keeps this computer's bridges going, those of projects with no repository here too. */
export function keepBridgesGoing(session: Session, signal: AbortSignal): Promise<void> {
  return serveBridges(session, runnerLink, signal).catch(({ message }) =>
    session.notify("warning", `The bridges have stopped. ${message}`),
  );
}
