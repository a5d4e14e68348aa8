import { type ErrorData, fail, formatHead, hasCode, OpenMatesError, retryWith } from "@openmates/protocol";
import type { Progress } from "../model/notice.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Project } from "../project/project.ts";
import { tradeIsDue } from "../project/syncing.ts";
import { type AbandonedChange, abandonedChanges, type RequestedChange } from "../repair/abandoned.ts";
import { fetchAgain } from "../repair/damage.ts";
import type { RepairReport } from "../repair/repair.ts";
import { readIndexed } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import { makeHeadsDue } from "../sync/heads.ts";
import { metadataFilter } from "../tasks/metadata.ts";
import { orphaned, queued, rejected } from "../writes/outbox.ts";

/** A queued write that could not apply. */
export interface RejectedWriteInfo {
  /** Unix seconds. */
  queued_at: number;
  /** Why it could not. */
  error: ErrorData;
  /** What it asked for, with all its text. */
  intents: RequestedChange[];
}

export interface SyncOptions {
  repair?: boolean;
  token?: string;
  branch?: string;
  rebuild?: boolean;
  setAside?: boolean;
  retryRejected?: boolean;
  discardRejected?: boolean;
  abandoned?: boolean;
}

/** Where this device stands in one project. */
export interface SyncReport {
  /** The project's id. */
  project_id: string;
  /** What this device calls it. */
  name: string;
  /** `embedded`, or a URL. */
  relay: string;
  /** The newest verified entry, as `verify` takes it. */
  head: string;
  /** How many writes wait to be sent. */
  queued: number;
  /** Queued writes that could not apply. */
  rejected: RejectedWriteInfo[];
  /** Why this device gets nothing new, if it or its account was removed. */
  shut_out: string | null;
  /** Only after a repair. */
  repair?: RepairReport;
  /** Only if it was asked for. */
  abandoned?: AbandonedChange[];
}

/** Where this device stands in one project, and what it is waiting for. */
export interface ProjectHealth extends SyncReport {
  /** Whether this device is waiting for a relay that is slow to answer. */
  slow: boolean;
  /** How far the slow request has got, if it is this program's. */
  progress: Progress | null;
}

/** A plain sync should not load these. */
const repairs = () => import("../repair/repair.ts");

async function tidy(replica: Replica, options: SyncOptions): Promise<void> {
  if (options.rebuild) await replica.dropIndex();
  if (options.discardRejected) for (const queue of [rejected, orphaned]) await queue.take(replica);
  for (const write of options.retryRejected ? await rejected.take(replica) : []) await queued.add(replica, write);
  for (const write of options.setAside ? await queued.take(replica) : []) {
    await rejected.add(replica, { ...write, error: { code: "INVALID_STATE", message: "It was set aside." } });
  }
}

/** Where this device stands, without asking the relay. */
async function standing(project: Project, replica: Replica): Promise<SyncReport> {
  const kept = [...(await rejected.list(replica)), ...(await orphaned.list(replica))];
  const shown = await metadataFilter(replica);
  return {
    project_id: project.id,
    name: project.name,
    relay: project.relay.url,
    head: formatHead(await replica.log.head()),
    queued: (await queued.names(replica)).length,
    rejected: kept.map(({ time, error, intents }) => ({ queued_at: time, error, intents: intents.map(shown) })),
    shut_out: (await replica.shutOut()) ?? null,
  };
}

/** The first few writes that wait for the relay, in order. */
export function readOutbox(project: Project, limit: number): Promise<{ queued_at: number; intents: unknown[] }[]> {
  return project.local.read(async (replica) => {
    const shown = await metadataFilter(replica);
    const first = (await queued.list(replica)).slice(0, limit);
    return first.map(({ time, intents }) => ({ queued_at: time, intents: intents.map(shown) }));
  });
}

export async function health(project: Project): Promise<ProjectHealth> {
  const { background } = project.session;
  const progress = background.progressWith(project.relay.url);
  const slow = !!progress || (await background.isUnderWay(project.id));
  return { ...(await project.local.read((replica) => standing(project, replica))), slow, progress };
}

async function shownAbandoned(replica: Replica): Promise<AbandonedChange[]> {
  const shown = await metadataFilter(replica);
  return (await abandonedChanges(replica)).map((change) => ({ ...change, intent: shown(change.intent) }));
}

/** Compares heads, however lately that was done, and signs at once for a removal that the sync brings. */
async function syncAndConfirm(project: Project): Promise<void> {
  if (project.isEmbedded) return project.sync();
  await project.local.write(makeHeadsDue);
  await project.sync();
  if (await tradeIsDue(project)) await project.sync();
}

async function syncProject(project: Project, options: SyncOptions): Promise<SyncReport> {
  if (options.rebuild || options.discardRejected || options.retryRejected || options.setAside) {
    await project.local.write((replica) => tidy(replica, options), { durable: true });
  }
  let repair: RepairReport | undefined;
  if (options.rebuild && !options.repair) await fetchAgain(project);
  if (options.repair) repair = await (await repairs()).repairProject(project, options);
  else await syncAndConfirm(project);
  return readIndexed(project.local, async (replica) => ({
    ...(await standing(project, replica)),
    ...(options.abandoned && { abandoned: await shownAbandoned(replica) }),
    ...(repair && { repair }),
  }));
}

/** Syncs each project. One's trouble does not keep the others from it, and is thrown at the end. */
export async function syncProjects(projects: Project[], options: SyncOptions): Promise<SyncReport[]> {
  const field = (["token", "branch"] as const).find((name) => options[name] !== undefined);
  if (field && !options.repair)
    fail("USAGE", `${field} is for a repair.`, { field, ...retryWith("To make one", { repair: true }) });
  if (options.branch !== undefined && projects.length > 1)
    fail("USAGE", "branch is for one project.", { field: "branch", ...retryWith("To say which", { project: null }) });
  const outcomes = await acrossProjects(
    projects,
    (project) => syncProject(project, options),
    options.repair || options.rebuild ? 1 : undefined,
  );
  const failures = outcomes.filter((outcome) => "error" in outcome);
  const { project, error } = failures.find(({ error }) => hasCode(error, "INTEGRITY_ERROR")) ?? failures[0] ?? {};
  if (!project) return outcomes.flatMap((outcome) => ("result" in outcome ? outcome.result : []));
  if (projects.length === 1 || !(error instanceof OpenMatesError)) throw error;
  return fail(error.code, `${project.name}: ${error.message}`, { next: error.next });
}
