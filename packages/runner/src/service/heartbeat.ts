import {
  COMPUTER,
  type ComputerValue,
  readComputer,
  trustedBrowsers,
} from "@openmates/automation/computer/description";
import { HEARTBEAT_SECONDS, HEARTBEAT_SLOT, type Heartbeat } from "@openmates/automation/computer/presence";
import { pause, putSlot } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import { currentUsage, limitReached } from "../config/limits.ts";
import { unlessOffline } from "../runs/copies.ts";
import type { Scheduler } from "../scheduler/scheduler.ts";

const SHORTEST_BEAT_MS = 500;

/** Tells the project what this computer is called and what it offers, if that has changed. */
async function describeComputer({ project, computerName, agents, folders }: RunnerConfig): Promise<void> {
  const { id } = project.session.device;
  const [known, browsers] = await project.readLocal(
    async (view) => [await readComputer(view, id), await trustedBrowsers(view)] as const,
  );
  const value: ComputerValue = { name: computerName, agents, folders: [...folders.keys()], browsers };
  if (JSON.stringify({ browsers: [], ...known }, Object.keys(value)) === JSON.stringify(value)) return;
  await project.land(async () => [COMPUTER.put(id, value)]);
}

/** Keeps telling the project that this computer is up, and how its runs are going. */
export async function sendHeartbeats(scheduler: Scheduler, signal: AbortSignal): Promise<void> {
  const { project, workers } = scheduler;
  const send = (heartbeat: Heartbeat): Promise<void> =>
    putSlot(project, HEARTBEAT_SLOT, heartbeat).catch(unlessOffline);
  signal.addEventListener("abort", workers.activity.ring);
  while (!signal.aborted) {
    const runs: Heartbeat["runs"] = {};
    for (const { run, step, tokens, stopwatch } of workers.jobs)
      runs[run.id] = { step, tokens, seconds: stopwatch.seconds };
    const runtime = await scheduler.runtime();
    const from = await runtime.copies.beat();
    await describeComputer(runtime).catch(unlessOffline);
    const holding = limitReached(runtime.limits, await currentUsage(project.session, runtime.limits))?.reason;
    await send({ from, serving: !runtime.only, landing: runtime.only?.duties.includes("land"), holding, runs });
    await pause(SHORTEST_BEAT_MS, signal);
    if (!signal.aborted) await workers.activity.sleep(HEARTBEAT_SECONDS * 1000);
  }
  await send({ serving: false, runs: {} });
}
