import { commitNow } from "@openmates/automation/commit";
import {
  COMPUTER,
  type ComputerValue,
  HEARTBEAT_SECONDS,
  HEARTBEAT_SLOT,
  type Heartbeat,
  readComputer,
} from "@openmates/automation/computer/presence";
import { hasCode, pause, putSlot } from "@openmates/sdk";
import { currentUse, limitReached } from "../config/limits.ts";
import { computerName } from "../config/name.ts";
import type { Station } from "../scheduler/scheduler.ts";
import { ScheduleService } from "./schedules.ts";

const SHORTEST_BEAT_MS = 500;

/** Runs beside a project's runs until `signal` aborts. If it throws, the runner says so and starts it again later. */
export type Service = (station: Station, signal: AbortSignal) => Promise<void>;

const schedulesOf = new WeakMap<Station, ScheduleService>();

async function serveSchedules(station: Station, signal: AbortSignal): Promise<void> {
  const { project, announce } = await station.site();
  const service = new ScheduleService(project, (message) =>
    announce({ event: "error", task: project.name, title: "", message }),
  );
  schedulesOf.set(station, service);
  await service.serve(signal);
}

export async function followLog(station: Station, signal: AbortSignal): Promise<void> {
  for await (const update of station.project.watch({ signal })) {
    station.wake();
    schedulesOf.get(station)?.hear(update);
  }
}

/** Tells the project what this computer is called and what it offers, if that has changed. */
async function describeComputer(station: Station): Promise<void> {
  const { project, all, agents, folders } = await station.site();
  const { id } = project.session.device;
  const value: ComputerValue = { name: computerName(all), agents, folders: [...folders.keys()] };
  const { name, agents: known, folders: named } = await project.readLocal((view) => readComputer(view, id));
  if (JSON.stringify(value) === JSON.stringify({ name, agents: known, folders: named })) return;
  await commitNow(project, async () => [COMPUTER.put(id, value)]);
}

export async function beat(station: Station, signal: AbortSignal): Promise<void> {
  const serving = !(await station.site()).foreground;
  const send = (heartbeat: Heartbeat): Promise<void> => putSlot(station.project, HEARTBEAT_SLOT, heartbeat);
  const unlessOffline = (error: unknown): void => {
    if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
  };
  signal.addEventListener("abort", station.activity.ring);
  while (!signal.aborted) {
    const runs = [...station.jobs].map(({ run, step, tokens, seconds }) => [run.id, { step, tokens, seconds }]);
    await describeComputer(station).catch(unlessOffline);
    const { limits, project } = await station.site();
    const holding = limitReached(limits, await currentUse(project.session, limits))?.reason;
    await send({ serving, holding, runs: Object.fromEntries(runs) }).catch(unlessOffline);
    await pause(SHORTEST_BEAT_MS, signal);
    if (!signal.aborted) await station.activity.sleep(HEARTBEAT_SECONDS * 1000);
  }
  await send({ serving: false, runs: {} }).catch(unlessOffline);
}

/** What a runner keeps going for each of its projects.   */
export const SERVICES: Service[] = [followLog, beat, serveSchedules];
