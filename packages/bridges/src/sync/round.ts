import {
  deriveKey,
  fail,
  isFuture,
  OpenMatesError,
  projectHash,
  type Session,
  stillWaits,
  toUuid,
} from "@openmates/sdk";
import { isFault } from "../tracker/requests.ts";
import { SERVICE_NAMES } from "../tracker/service.ts";
import { type Bridge, connect, type RunnerHooks } from "./bridge.ts";
import type { Round } from "./pull.ts";
import { batches, pullByIds, pullTickets, readPoint, withNews } from "./puller.ts";
import { pushChanges } from "./pusher.ts";
import { type BridgeSettings, type Checkpoint, readCheckpoint, saveCheckpoint, sourceOf } from "./settings.ts";
import type { IdMaker } from "./state.ts";
import { type SyncCounts, Tally } from "./tally.ts";
import { tasksToSweep, tasksUnderWay } from "./watchlist.ts";

/** A change can become visible a little after the time that it bears. */
const OVERLAP_MS = 10_000;

export interface RoundOptions {
  /** Ask the service what changed. Otherwise only send, and read `tickets`. */
  poll: boolean;
  tickets?: string[];
  /** Try troubled tickets now. */
  insist?: boolean;
  dryRun?: boolean;
}

/** What a round changed on each side. */
export interface RoundResult {
  /** What it changed on the board. */
  pulled: SyncCounts;
  /** What it changed in the service. */
  pushed: SyncCounts;
}

export async function openBridge(
  session: Session,
  settings: BridgeSettings,
  runner: RunnerHooks,
  signal?: AbortSignal,
) {
  const project = await session.openById(settings.project);
  return { settings, runner, project, adapter: await connect(session, settings, signal) };
}

async function poll(round: Round): Promise<void> {
  const { project, adapter, settings, checkpoint } = round;
  const { session } = project;
  const before = await readPoint(round);
  const { tickets, asOf } = await adapter.changes(checkpoint.since);
  tickets.sort((a, b) => a.createdAt - b.createdAt);
  const relevant = await withNews(round, tickets, { listed: true });
  let done = 0;
  for (const batch of batches(relevant, adapter.batch)) {
    await pullTickets(round, batch, { ...before, time: asOf });
    done += batch.length;
    if (done === relevant.length) break;
    session.progress(`Reading ${settings.sourceName}`, done, relevant.length);
    // A long first sync must not keep back what is to go out.
    await pushChanges(round);
  }

  const watched = await project.readLocal(async (view) => {
    const synced = adapter.missesComments ? await tasksUnderWay(view, round) : [];
    const { seconds } = adapter.sweep;
    if (stillWaits((checkpoint.sweep?.at ?? 0) + seconds, session.now(), seconds)) return synced;
    const [swept, after] = await tasksToSweep(view, round, checkpoint.sweep?.after);
    checkpoint.sweep = { after, at: session.now() };
    return [...synced, ...swept];
  });
  const tasks = new Map(watched.flatMap(({ task, state }) => (state.card ? [[state.card, task.id] as const] : [])));
  for (const { id } of relevant) tasks.delete(id);
  await pullByIds(round, [...tasks.keys()], tasks);
  checkpoint.since = asOf - OVERLAP_MS;
}

function faultOf(error: unknown, now: number): Checkpoint["fault"] {
  const notBefore = isFault(error, "busy") && error.waitMs ? now + Math.ceil(error.waitMs / 1000) : undefined;
  const { message } = error as Error;
  return {
    ...(error instanceof OpenMatesError ? error.data : { code: "INTERNAL_ERROR", message }),
    notBefore,
    at: now,
  };
}

/** Brings both sides into line. Each step can be repeated, so a round may end anywhere. */
export async function syncRound(opened: Bridge, options: RoundOptions): Promise<RoundResult> {
  const { project, settings } = opened;
  const { session } = project;
  const { dryRun = false } = options;
  const checkpoint = await readCheckpoint(session, settings);
  const { notBefore = 0, at = 0 } = checkpoint.fault ?? {};
  const wait = isFuture(at, session.now()) ? 0 : notBefore - session.now();
  if (wait > 0) fail("RATE_LIMITED", `${SERVICE_NAMES[settings.service]} asked for a pause. ${wait} seconds remain.`);
  const key = await project.readConfirmed((view) => projectHash(view, "bridge", sourceOf(settings)));
  const idOf: IdMaker = (...names) => toUuid(deriveKey(key, "id", ...names));
  const tally = new Tally(session, checkpoint.troubles, options.insist ?? false);
  const cards = new Set([...checkpoint.cards, ...(options.tickets ?? [])]);
  const round: Round = { ...opened, idOf, tally, dryRun, checkpoint, cards, tasks: new Set(checkpoint.tasks) };
  let outcome: Partial<Checkpoint> = {};
  try {
    if (options.poll) {
      // A queued write that the relay refuses is no reason to stop. An outage is, and the sync names its cause.
      if (!(await project.catchUp()).online) await project.sync();
      await poll(round);
    }
    await pullByIds(round, [...cards]);
    await pushChanges(round);
    if (options.poll) outcome = { syncedAt: session.now(), fault: undefined };
    return { pulled: tally.pulled, pushed: tally.pushed };
  } catch (error) {
    if ((error as Error).name !== "AbortError") outcome = { fault: faultOf(error, session.now()) };
    throw error;
  } finally {
    const { since, sweep, troubles, steps } = checkpoint;
    const left = { cards: [...cards], tasks: [...round.tasks], head: checkpoint.head };
    if (!dryRun) await saveCheckpoint(session, settings, { since, sweep, troubles, steps, ...left, ...outcome });
  }
}
