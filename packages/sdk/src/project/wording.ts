import { untold } from "../sync/notices.ts";
import type { Project } from "./project.ts";

/** Gives each waiting notice to one caller who listens. */
export async function tell({ session, local }: Project): Promise<void> {
  if (!session.services.onNotice || (await local.read((replica) => untold.isEmpty(replica)))) return;
  for (const { kind, message, next } of await local.write((replica) => untold.take(replica)))
    session.notify(kind, message, next && { next });
}
