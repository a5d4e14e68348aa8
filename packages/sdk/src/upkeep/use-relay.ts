import { hasCode } from "@openmates/protocol";
import { findAccountLog } from "../account/account-log.ts";
import { reconcileIfReachable } from "../account/reconcile.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { hasLeftFor, moveProject } from "../repair/move-relay.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { attendPending } from "./pending.ts";

/** What going over to another relay did. */
export interface RelayChange {
  /** The new relay's address. */
  relay: string;
  /** The names of the projects that are there now. */
  projects: string[];
  /** Those of them whose other devices must be given the address by hand. */
  unannounced: string[];
  /** The projects that stayed: they are on another team's relay, or only an owner can move them. */
  stayed: string[];
}

/** Takes projects to `address`. Unless the user `named` one, the account goes too, and new projects start there. */
export async function useRelay(
  session: Session,
  projects: Project[],
  address: RelayAddress,
  named: boolean,
): Promise<RelayChange> {
  const home = (await session.catalog()).relay.url;
  const result: RelayChange = { relay: address.url, projects: [], unannounced: [], stayed: [] };
  let refusal: unknown;
  for (const project of projects) {
    try {
      const moves =
        named || [EMBEDDED, home, address.url].includes(project.relay.url) || (await hasLeftFor(project, address));
      if (moves && !(await moveProject(project, address))) result.unannounced.push(project.name);
      result[moves ? "projects" : "stayed"].push(project.name);
    } catch (error) {
      if (!hasCode(error, "FORBIDDEN")) throw error;
      refusal = error;
      result.stayed.push(project.name);
    }
  }
  if (refusal && result.projects.length === 0) throw refusal;
  if (!named) await session.updateCatalog((catalog) => Object.assign(catalog, { relay: address }));
  const account = await findAccountLog(session);
  if (account && !named) await moveProject(account, address);
  await reconcileIfReachable(session);
  // Ends the codes that name the old relay.
  await attendPending(session);
  return result;
}
