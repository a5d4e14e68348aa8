import { fail, hasCode, RULES_VERSION, retryWith, type Transport } from "@openmates/protocol";
import { findAccountLog } from "../account/account-log.ts";
import { dropEmptyDefault } from "../account/fetch-log.ts";
import { planProject } from "../account/founding.ts";
import { reconcileIfReachable } from "../account/reconcile.ts";
import type { ProjectEntry } from "../project/catalog.ts";
import { offerPhrase } from "../project/phrase-offer.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { hasLeftFor, moveProject, stillServes } from "../repair/move-relay.ts";
import { requireRelayRules, rulesOf } from "../repair/rules-version.ts";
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

/** An empty default project is founded again by rules that the relay knows. Any other is returned as it is. */
async function refoundIfEmpty(project: Project, foundingRules: number): Promise<Project> {
  const { session, id, name, relay, isEmbedded } = project;
  if (!isEmbedded || (await session.catalog()).defaultProject !== id) return project;
  let successor: ProjectEntry | undefined;
  await dropEmptyDefault(session, {
    replacement(catalog) {
      successor = Object.assign(planProject(session, catalog, name), { relay, foundingRules });
      return successor;
    },
  });
  if (!successor) return project;
  await (await project.transport()).forget?.(id);
  return session.openById(successor.id);
}

/** Returns the logs to move, once it is known that the relay can judge them all. */
async function fitTo(target: Transport, logs: Project[]): Promise<Project[]> {
  const relayRules = await target.rulesVersion();
  if (relayRules >= RULES_VERSION) return logs;
  const fitted: Project[] = [];
  for (const log of logs) {
    // Another device may have raised it.
    await stillServes(log);
    const fits = (await log.local.read(rulesOf)) <= relayRules;
    const moving = fits ? log : await refoundIfEmpty(log, relayRules);
    requireRelayRules(relayRules, await moving.local.read(rulesOf), log.name);
    fitted.push(moving);
  }
  return fitted;
}

/**
 * An account that has only ever joined projects, all on one relay, may go there too once it needs one. Someone else
 * runs that relay, so its owner must `confirm`.
 */
export async function followProjects(session: Session, confirm?: boolean): Promise<void> {
  const { accountLog, relay, projects } = await session.attend();
  const shared = projects[0]?.relay;
  if ((accountLog?.relay ?? relay).url !== EMBEDDED || !shared || shared.url === EMBEDDED) return;
  if (projects.some((project) => project.relay.url !== shared.url)) return;
  if (!confirm) {
    const message =
      `To add a device, your account must be on a relay, and your projects are on ${shared.url}. ` +
      "If it goes there, so do the projects that you start later. " +
      "Whoever runs that relay cannot read them, but sees when you work on them, and can stop serving them.";
    fail("NOT_CONFIGURED", message, { field: "confirm", ...retryWith("To put your account there", { confirm: true }) });
  }
  await useRelay(session, [], shared, false);
  session.notify("info", `Your account is now on ${shared.url}, with your projects. New ones start there too.`);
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
  const moving: Project[] = [];
  for (const project of projects) {
    const moves =
      named || [EMBEDDED, home, address.url].includes(project.relay.url) || (await hasLeftFor(project, address));
    if (moves) moving.push(project);
    else result.stayed.push(project.name);
  }
  const target = await session.transport(address);
  const account = named ? undefined : await findAccountLog(session);
  if (account) await fitTo(target, [account]);
  let refusal: unknown;
  for (const project of await fitTo(target, moving)) {
    try {
      if (!(await moveProject(project, address))) result.unannounced.push(project.name);
      result.projects.push(project.name);
    } catch (error) {
      if (!hasCode(error, "FORBIDDEN")) throw error;
      refusal = error;
      result.stayed.push(project.name);
    }
  }
  if (refusal && result.projects.length === 0) throw refusal;
  if (!named) await session.updateCatalog((catalog) => Object.assign(catalog, { relay: address }));
  if (account) await moveProject(account, address);
  await reconcileIfReachable(session);
  // Ends the codes that name the old relay.
  await attendPending(session);
  await offerPhrase(session);
  return result;
}
