import {
  type Change,
  type ErrorCode,
  fail,
  type Head,
  hasCode,
  OpenMatesError,
  type SignedCommit,
  signCommit,
  suggest,
  type Wake,
} from "@openmates/protocol";
import { steadyNow } from "#clock";
import type { Write } from "../model/intents.ts";
import { readIndexed } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import { absorb, type Connection, expectingLog, pull } from "../sync/pull.ts";
import { compose } from "./compose.ts";

const CONTENTION_MS = 30_000;

/** Refusals that follow from the log alone. A relay that gives one where this device's rules do not is lying. */
const RULE_REFUSALS: ErrorCode[] = [
  "VERSION_CONFLICT",
  "ALREADY_CLAIMED",
  "TASK_NOT_FOUND",
  "DUPLICATE_INTENT",
  "STALE_EPOCH",
  "UNKNOWN_HEAD",
  "INVALID_STATE",
  "PROJECT_MOVED",
];

/** Whether an error from composing a write says that it cannot apply, as opposed to not here or not now. */
export function isVerdict(error: unknown): error is OpenMatesError {
  if (hasCode(error, "STORAGE_ERROR", "LOCK_TIMEOUT", "UPGRADE_REQUIRED", "PROJECT_MOVED")) return false;
  return error instanceof OpenMatesError;
}

/** One write, as its sender repeats it until it lands. */
export interface WriteJob<T> {
  /** The intent id. It must be the same on every try. */
  id(replica: Replica): Promise<string>;
  write(replica: Replica, id: string): Promise<Write>;
  result(replica: Replica, changes: Change[]): Promise<T>;
  /** Answers in place of an error if the write cannot apply to the verified log, whatever the relay says. */
  onInapplicable?(): T;
}

type Step<T> = { done: T } | { signed: SignedCommit; seen: Head; wakes?: Wake[] };

async function nextStep<T>(connection: Connection, replica: Replica, job: WriteJob<T>): Promise<Step<T>> {
  const id = await job.id(replica);
  const landed = await replica.log.landed(replica.account, id);
  if (landed) return { done: await job.result(replica, landed) };
  try {
    const draft = await compose(replica, await job.write(replica, id));
    if (draft.changes.length > 0) {
      const verdict = await draft.judge();
      const { commit, parts } = draft;
      const wakes = await connection.wakesFor?.(replica, { commit, parts, verdict });
      return { signed: signCommit(replica.owner.device.signer(), commit, parts.flat()), seen: commit.seen, wakes };
    }
  } catch (error) {
    if (job.onInapplicable && isVerdict(error)) return { done: job.onInapplicable() };
    throw error;
  }
  return { done: await job.result(replica, []) };
}

/** Seals and sends a write, again on newer state after each lost race, until it stands in the verified log. */
export async function land<T>(connection: Connection, job: WriteJob<T>): Promise<T> {
  const deadline = steadyNow() + CONTENTION_MS;
  let accepted = false;
  for (let attempt = 0; ; attempt++) {
    const step = await readIndexed(connection.access, (replica) => nextStep(connection, replica, job));
    if ("done" in step) return step.done;
    if (accepted) fail("INTEGRITY_ERROR", "The relay acknowledged a write that is not in its log.");
    const { signed, seen, wakes } = step;
    const reply = await expectingLog(seen, connection.transport.push(connection.project, signed, seen.seq, { wakes }));
    const { refusal } = reply;
    await absorb(connection, seen, reply).catch((error) => {
      if (refusal || !hasCode(error, "STORAGE_ERROR", "LOCK_TIMEOUT", "FORBIDDEN", "RATE_LIMITED")) throw error;
      fail(error.code, `The relay took this write, so do not repeat it, but this device could not. ${error.message}`);
    });
    accepted = !refusal;
    if (!refusal) continue;
    if (reply.head.seq === seen.seq) {
      // This device's rules took the write, so it is the relay that is behind.
      if (refusal.code === "UPGRADE_REQUIRED")
        fail(refusal.code, "The relay is too old for this project's rules. Whoever runs it must upgrade it.");
      if (!RULE_REFUSALS.includes(refusal.code)) fail(refusal.code, refusal.message);
      const advice = suggest("To check the relay", "verify");
      fail("INTEGRITY_ERROR", `The relay refused a write that its own log allows (${refusal.code}).`, advice);
    }
    if (steadyNow() > deadline) fail("VERSION_CONFLICT", "Others kept writing first for 30 seconds. Try again.");
    if (attempt === 0) continue;
    const { pause } = await import("../util/pause.ts");
    await pause(Math.random() * Math.min(2 ** attempt * 5, 500));
    // What it knew before the pause is stale by now, and would lose again.
    await pull(connection);
  }
}
