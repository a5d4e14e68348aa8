import { type LocalData, type ProjectView, readSettings, type Session } from "@openmates/sdk";
import type { CloudAccess } from "../drivers/cursor-cloud/api.ts";
import type { OwnProgram } from "../drivers/own-program.ts";

/** Sealed on this device and never in a log, so that no other member can choose a program or redirect a key. */
export interface AgentSettings {
  acp?: OwnProgram;
  command?: OwnProgram;
  cursor_cloud?: CloudAccess;
}

const NAME = "agents";

const settingsIn = async (data: LocalData): Promise<AgentSettings> => (await data.get<AgentSettings>(NAME)) ?? {};

export const readAgentSettings = (session: Session): Promise<AgentSettings> => session.readDevice(settingsIn);

export function changeAgentSettings(session: Session, change: (old: AgentSettings) => AgentSettings): Promise<void> {
  return session.updateDevice(
    async (data) => {
      const old = await settingsIn(data);
      data.scrub();
      await data.set(NAME, { ...old, ...change(old) });
    },
    { durable: true },
  );
}

/** Only an owner can change a project's settings. */
export async function allowsCloud(view: ProjectView): Promise<boolean> {
  return (await readSettings(view)).cursor_cloud === true;
}
