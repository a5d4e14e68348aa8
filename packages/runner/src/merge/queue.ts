import { readPresence } from "@openmates/automation/computer/presence";
import { holdsQueue, isLanding, type QueueEntry, readQueues } from "@openmates/automation/review/queue";
import { repositoryOf } from "../config/config.ts";
import { findBase } from "../git/base.ts";
import type { Runtime } from "../runs/runtime.ts";
import { monotonicNow } from "../system/clock.ts";
import { type Checker, commandsOf, type Pause, tryToLand } from "./land.ts";

/** After so many lost races in a row, the next try waits a moment. */
const MOST_RACES = 5;

/** What a round needs from the scheduler. */
export interface Round {
  /** Reads the settings anew, since a round may last for hours. */
  runtime(): Promise<Runtime>;
  check: Checker;
  /** Called after each try. */
  onTried(): void;
  /** When each entry first held up a later one. It outlasts the round. */
  heldSince: Map<string, number>;
  /** The entries that wait for a person on their forge, the one last looked at last. It outlasts the round. */
  parked: Set<string>;
}

const keyOf = ({ run, order }: QueueEntry): string => `${run.id} ${order}`;

/** No entry keeps the others waiting for longer than a run may take. */
function isOverdue({ limits }: Runtime, { heldSince }: Round, entry: QueueEntry): boolean {
  const since = heldSince.get(keyOf(entry)) ?? monotonicNow();
  heldSince.set(keyOf(entry), since);
  return monotonicNow() - since > limits.minutes * 60_000;
}

/** The first entry of this computer's that may be tried now. `"held"` if another computer's comes before it. */
async function nextEntry(
  runtime: Runtime,
  round: Round,
  entries: QueueEntry[],
): Promise<QueueEntry | "held" | undefined> {
  const isOwn = ({ run }: QueueEntry): boolean => run.computer === runtime.project.session.device.id;
  const own = entries.find(isOwn);
  if (!own) return undefined;
  const fetchTip = async (): Promise<string | undefined> => {
    const repository = repositoryOf(runtime, own.run);
    return (await repository.inTurn(() => findBase(repository, own.base))).tip;
  };
  // A base that cannot be found is for the try to report.
  const tip = entries.some(({ delay }) => delay?.paused) ? await fetchTip().catch(() => undefined) : undefined;
  const isPaused = (entry: QueueEntry): boolean => {
    const paused = entry.delay?.paused;
    return !!paused && paused.tip === tip && (!isOwn(entry) || paused.commands === commandsOf(runtime));
  };
  const due = entries.filter((entry) => !isPaused(entry));
  const next = due.find(isOwn);
  const ahead = due.slice(0, next ? due.indexOf(next) : 0).filter((entry) => holdsQueue(entry) || entry.delay?.paused);
  if (ahead.length === 0) return next;
  const presence = await readPresence(runtime.project);
  // Only the first that is not overdue starts its clock, or all those behind a slow one would run out together.
  const holds = (entry: QueueEntry) => isLanding(presence.get(entry.run.computer)) && !isOverdue(runtime, round, entry);
  return ahead.some(holds) ? "held" : next;
}

/**
 * Lands this computer's entries of one queue, one at a time and in order, as far as that can go now. While the base
 * is red each is still tried once, since it may be the one that mends it.
 * @returns Whether an entry waits for something that should soon pass.
 */
export async function advanceQueue(queue: string, round: Round): Promise<boolean> {
  const tried = new Set<string>();
  for (let races = 0; races < MOST_RACES; ) {
    const runtime = await round.runtime();
    if (runtime.signal.aborted) return false;
    const entries = (await runtime.project.read(readQueues)).filter((entry) => entry.queue === queue);
    // They take turns, so that the forge's rate limit holds however many there are.
    const parked = [...round.parked].filter((key) =>
      entries.some((entry) => keyOf(entry) === key && entry.after.length === 0),
    );
    for (const key of parked.slice(1)) tried.add(key);
    // An entry that was paused by this round is due again once another has mended the base.
    const open = entries.filter(
      (entry) => entry.after.length === 0 && (entry.delay?.paused || !tried.has(keyOf(entry))),
    );
    const next = await nextEntry(runtime, round, open);
    if (!next || next === "held") return !!next;
    const pauseAt = (tip: string): Pause | undefined =>
      entries
        .flatMap(({ run, delay }) => (run.computer === next.run.computer && delay?.paused) || [])
        .find((paused) => paused.tip === tip && paused.commands === commandsOf(runtime));
    // A paused entry that was passed over without a write would come up for ever.
    const turn = `${keyOf(next)} ${next.run.seq}`;
    if (tried.has(turn)) return false;
    const result = await tryToLand(runtime, next, { check: round.check, pauseAt }).finally(round.onTried);
    round.parked.delete(keyOf(next));
    if (result === "parked") round.parked.add(keyOf(next));
    if (result === "unreachable" || (result === "held" && !isOverdue(runtime, round, next))) return true;
    races = result === "raced" ? races + 1 : 0;
    if (result !== "raced") tried.add(keyOf(next)).add(turn);
  }
  return true;
}
