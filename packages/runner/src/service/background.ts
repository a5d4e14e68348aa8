import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { computerOf } from "@openmates/agents/system";
import { type Context, fail, type Session } from "@openmates/sdk";
import { monotonicNow } from "../system/clock.ts";
import { liveLease, RUNNER_LEASE, updateLease } from "../system/leases.ts";
import { startDetached } from "../system/processes.ts";

const WAIT_MS = 30_000;
export const LOG_FILE = "runner.log";

/** The result of starting the runner. */
export interface RunnerStart {
  /** The process of a runner that was started in the background. Null once one in the foreground has stopped. */
  pid: number | null;
}

/** The result of stopping the runner. */
export interface RunnerStop {
  /** False if none was up. */
  stopped: boolean;
}

export const startArguments = (stack?: boolean): string[] => ["runner", "start", ...(stack ? ["--stack"] : [])];

async function waitUntil(isSo: () => Promise<boolean>): Promise<boolean> {
  for (const deadline = monotonicNow() + WAIT_MS; monotonicNow() < deadline; await sleep(50))
    if (await isSo()) return true;
  return false;
}

/** Asks through the store and signals nobody, since a pid may by now be another program's. */
export async function stopRunner(session: Session): Promise<RunnerStop> {
  const lease = await liveLease(session, RUNNER_LEASE);
  if (!lease) return { stopped: false };
  await updateLease(session, RUNNER_LEASE, lease.token, { stop: true });
  if (await waitUntil(async () => (await liveLease(session, RUNNER_LEASE))?.token !== lease.token))
    return { stopped: true };
  const cause = `The runner (process ${lease.holder.pid}) was asked to stop, and has not within ${WAIT_MS / 1000} s.`;
  return fail("LOCK_TIMEOUT", `${cause} It may be frozen.`);
}

export async function startInBackground({ stack }: { stack?: boolean }, context: Context): Promise<RunnerStart> {
  const { session } = context;
  const computer = computerOf(session);
  const logFile = join(computer.stateDir, LOG_FILE);
  const log = openSync(logFile, "w", 0o600);
  const env = { ...computer.env, OPENMATES_PROJECT: (await context.project()).id };
  const child = startDetached(computer, startArguments(stack), env, log);
  closeSync(log);
  const isUp = async (): Promise<boolean> => (await liveLease(session, RUNNER_LEASE))?.holder.pid === child.pid;
  await waitUntil(async () => child.exitCode !== null || isUp());
  if (await isUp()) return { pid: child.pid as number };
  return fail("INVALID_STATE", `The runner did not start. ${readFileSync(logFile, "utf8").trim()}`);
}
