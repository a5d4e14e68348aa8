import { fail, OpenMatesError, type Session } from "@openmates/sdk";
import { type Bridge, connect, type RunnerLink } from "./bridge.ts";
import { batches, Inward } from "./inward.ts";
import { idMaker } from "./link.ts";
import { Outward } from "./outward.ts";
import type { Pulling } from "./pull.ts";
import { isFault } from "./requests.ts";
import { SERVICE_NAMES } from "./service.ts";
import { type Progress, readProgress, type Settings, saveProgress, sourceOf } from "./settings.ts";
import { type Counts, Tally } from "./tally.ts";
import { tasksInHand, tasksToSweep } from "./watchlist.ts";

/** A change can become visible a little after the time that it bears. */
const OVERLAP_MS = 10_000;

export interface RoundOptions {
  /** Ask the service what changed. Otherwise only send, and read `cards`. */
  poll: boolean;
  cards?: string[];
  /** Try troubled cards now. */
  insist?: boolean;
  dryRun?: boolean;
}

export interface RoundResult {
  pulled: Counts;
  pushed: Counts;
}

export async function openBridge(session: Session, settings: Settings, runner: RunnerLink, signal?: AbortSignal) {
  return {
    settings,
    runner,
    project: await session.openById(settings.project),
    adapter: await connect(settings, signal),
  };
}

async function poll(bridge: Pulling, inward: Inward, progress: Progress, between: () => Promise<void>): Promise<void> {
  const { project, adapter, settings } = bridge;
  const { session } = project;
  const before = await inward.reading();
  const { cards, asOf } = await adapter.changes(progress.since);
  const relevant = await inward.relevant(
    cards.sort((a, b) => a.createdAt - b.createdAt),
    { listed: true },
  );
  let done = 0;
  for (const batch of batches(relevant, adapter.batch)) {
    await inward.take(batch, { ...before, time: asOf });
    done += batch.length;
    if (done === relevant.length) break;
    session.progress(`Reading ${settings.sourceName}`, done, relevant.length);
    // A long first sync must not keep back what is to go out.
    await between();
  }

  const watched = await project.readLocal(async (view) => {
    const linked = adapter.missesComments ? await tasksInHand(view, bridge) : [];
    if (session.now() - (progress.sweep?.at ?? 0) < adapter.sweep.seconds) return linked;
    const [swept, after] = await tasksToSweep(view, bridge, progress.sweep?.after);
    progress.sweep = { after, at: session.now() };
    return [...linked, ...swept];
  });
  const tasks = new Map(watched.flatMap(({ task, link }) => (link.card ? [[link.card, task.id] as const] : [])));
  for (const { id } of relevant) tasks.delete(id);
  await inward.fetch([...tasks.keys()], tasks);
  progress.since = asOf - OVERLAP_MS;
}

function faultOf(error: unknown, now: number): Progress["fault"] {
  const notBefore = isFault(error, "busy") && error.waitMs ? now + Math.ceil(error.waitMs / 1000) : undefined;
  const code = error instanceof OpenMatesError ? error.code : "INTERNAL_ERROR";
  return { code, message: (error as Error).message, notBefore };
}

/** Brings both sides into line. Each step can be repeated, so a round may end anywhere. */
export async function syncRound(opened: Bridge, options: RoundOptions): Promise<RoundResult> {
  const { project, settings } = opened;
  const { session } = project;
  const { dryRun = false } = options;
  const progress = await readProgress(session, settings);
  const wait = (progress.fault?.notBefore ?? 0) - session.now();
  if (wait > 0) fail("RATE_LIMITED", `${SERVICE_NAMES[settings.service]} asked for a pause. ${wait} seconds remain.`);
  const idOf = await project.local.read((view) => idMaker(view, sourceOf(settings)));
  const bridge = { ...opened, idOf };
  const tally = new Tally(session, progress.troubles, options.insist ?? false);
  const inward = new Inward(bridge, tally, [...progress.cards, ...(options.cards ?? [])], dryRun);
  const outward = new Outward(bridge, tally, progress, dryRun);
  let outcome: Partial<Progress> = {};
  try {
    if (options.poll) {
      await project.sync();
      await poll(bridge, inward, progress, () => outward.send());
    }
    await inward.fetch([...inward.waiting]);
    await outward.send();
    if (options.poll) outcome = { syncedAt: session.now(), fault: undefined };
    return { pulled: tally.pulled, pushed: tally.pushed };
  } catch (error) {
    if ((error as Error).name !== "AbortError") outcome = { fault: faultOf(error, session.now()) };
    throw error;
  } finally {
    const { since, sweep, troubles, steps } = progress;
    const left = { cards: [...inward.waiting], tasks: [...outward.waiting], head: outward.head };
    if (!dryRun) await saveProgress(session, settings, { since, sweep, troubles, steps, ...left, ...outcome });
  }
}
