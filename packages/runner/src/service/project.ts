import { readSettings } from "@openmates/automation/computer/settings";
import { hasCode, OpenMatesError, type Project, pause, type Session } from "@openmates/sdk";
import { serveCommits } from "../commits/follow.ts";
import { CopyGuard, isOtherCopy } from "../runs/copies.ts";
import { type Announcement, errorIn, type RunnerOptions } from "../runs/runtime.ts";
import { Scheduler } from "../scheduler/scheduler.ts";
import type { Pool } from "../scheduler/workers.ts";
import { liveLeases } from "../system/leases.ts";
import { runNotifyCommand } from "../system/notify.ts";
import { sendHeartbeats } from "./heartbeat.ts";
import { ScheduleService } from "./schedules.ts";

type Options = Omit<RunnerOptions, "copies">;

const RESTART_MS = 30_000;
const RETRY_MS = 5000;
const NOTIFIED: Announcement["event"][] = ["question", "approval", "warning", "review", "merged", "failed"];

async function notify(session: Session, project: string, announcement: Announcement): Promise<void> {
  const { notify: command } = await readSettings(session);
  if (command && NOTIFIED.includes(announcement.event))
    await runNotifyCommand(session, command, { project, ...announcement });
}

/** A runner waits for a relay that is out of reach. A command does not. */
async function enter(copies: CopyGuard, { only, signal, announce }: Options, project: Project): Promise<void> {
  for (; !signal.aborted; await pause(RETRY_MS, signal)) {
    try {
      return await copies.enter({ signal });
    } catch (error) {
      if (only || !(error instanceof OpenMatesError) || isOtherCopy(error)) throw error;
      if (!hasCode(error, "RELAY_UNREACHABLE")) announce(errorIn(project, error));
    }
  }
}

/** Runs a project's scheduler, and beside it the loops that follow the log, send heartbeats and serve schedules. */
export async function runProject(project: Project, pool: Pool, options: Options): Promise<void> {
  const notifying = new Set<Promise<unknown>>();
  const announce = (announcement: Announcement): void => {
    options.announce(announcement);
    const sent = notify(project.session, project.name, announcement).catch(() => {});
    notifying.add(sent);
    void sent.then(() => notifying.delete(sent));
  };
  const copies = new CopyGuard(project);
  await enter(copies, { ...options, announce }, project);
  const displaced = new AbortController();
  const scheduler = new Scheduler(project, pool, {
    ...options,
    announce,
    copies,
    signal: AbortSignal.any([options.signal, displaced.signal]),
  });
  const schedules = new ScheduleService(project, (message) => announce(errorIn(project, { message })));
  const ending = new AbortController();
  const { signal } = ending;
  const keepGoing = async (loop: () => Promise<void>): Promise<void> => {
    for (; !signal.aborted; await pause(RESTART_MS, signal))
      await loop().catch((error) => (isOtherCopy(error) ? displaced.abort(error) : announce(errorIn(project, error))));
  };
  const followLog = async (): Promise<void> => {
    for await (const update of project.watch({ signal })) {
      await project.readLocal((view) => copies.require(view));
      scheduler.workers.wakeups.wake();
      schedules.hear(update);
    }
  };
  const loops = [keepGoing(followLog)];
  // A computer has one heartbeat, so a command that lands work sends it only if nothing else here does.
  const landsAlone = options.only?.duties.includes("land") && (await liveLeases(project.session)).size === 0;
  if (landsAlone || (options.only?.duties.includes("run") ?? true))
    loops.push(keepGoing(() => sendHeartbeats(scheduler, signal)));
  if (!options.only) loops.push(keepGoing(() => schedules.serve(signal)));
  if (!options.only) loops.push(keepGoing(() => serveCommits(project, announce, signal)));
  try {
    await scheduler.run();
  } finally {
    ending.abort();
    await Promise.all([...loops, ...notifying]);
  }
  displaced.signal.throwIfAborted();
}
