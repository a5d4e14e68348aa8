import type { ProjectView, Session, Transaction } from "@openmates/sdk";
import type { CloudAccess } from "../drivers/cursor-cloud/api.ts";
import type { OwnProgram } from "../drivers/own-program.ts";

/** Sealed on this device and never in a log, so that no other member can choose a program or redirect a key. */
export interface AgentSettings {
  acp?: OwnProgram;
  command?: OwnProgram;
  cursor_cloud?: CloudAccess;
}

const NAME = "agents";

async function settingsIn(transaction: Transaction, { device }: Session): Promise<AgentSettings> {
  return (await device.vault.get<AgentSettings>(transaction, NAME)) ?? {};
}

export function readAgentSettings(session: Session): Promise<AgentSettings> {
  return session.services.store.read((transaction) => settingsIn(transaction, session));
}

export function changeAgentSettings(session: Session, change: (old: AgentSettings) => AgentSettings): Promise<void> {
  return session.services.store.write(
    async (transaction) => {
      const old = await settingsIn(transaction, session);
      // A key that this replaces must not linger in free pages.
      transaction.scrub();
      await session.device.vault.put(transaction, NAME, { ...old, ...change(old) });
    },
    { durable: true },
  );
}

/** The rules let only an owner write this record. */
export async function allowsCloud(view: ProjectView): Promise<boolean> {
  return (await view.record("settings", "project"))?.value.cursor_cloud === true;
}
