import { computerOf } from "@openmates/agents/system";
import { adoptFolder, foldersOf, readSettings } from "@openmates/automation/computer/settings";
import { type Context, fail, type Project, pause, type Session } from "@openmates/sdk";
import type { Announcement } from "../config/config.ts";
import { summaryOf } from "../runs/transitions.ts";
import { type Duty, type Pool, Station, type StationOptions } from "../scheduler/scheduler.ts";
import { exec } from "../system/exec.ts";
import { liveLease, RUNNER_LEASE, refuseSecondRunner, takeLease } from "../system/leases.ts";
import { beat, followLog, SERVICES, type Service } from "./loops.ts";

const SETTINGS_MS = 1000;
const RESTART_MS = 30_000;
const NOTIFY_MS = 30_000;
const NOTIFIED: Announcement["event"][] = ["question", "approval", "warning", "review", "merged", "failed"];

/** The text travels in variables, so no shell ever reads it as a command. */
async function notify(session: Session, project: string, { event, task, title, message }: Announcement): Promise<void> {
  const { notify: command } = await readSettings(session);
  if (!command || !NOTIFIED.includes(event)) return;
  const { cwd, env } = computerOf(session);
  const text = (value: string): string => summaryOf(value.replaceAll("\0", ""));
  const about = {
    OPENMATES_EVENT: event,
    OPENMATES_PROJECT: project,
    OPENMATES_TASK: task,
    OPENMATES_TITLE: text(title),
    OPENMATES_MESSAGE: text(message),
  };
  const { ok, tail } = await exec("/bin/sh", ["-c", command], { cwd, env: { ...env, ...about }, timeoutMs: NOTIFY_MS });
  if (!ok) session.notify("warning", `The notify command failed. ${tail}`);
}

/** Runs a station, and its services until its last job has ended. */
async function operate(project: Project, services: Service[], options: StationOptions): Promise<void> {
  const notifying = new Set<Promise<unknown>>();
  const announce = (announcement: Announcement): void => {
    options.announce(announcement);
    const sent = notify(project.session, project.name, announcement).catch(() => {});
    notifying.add(sent);
    void sent.then(() => notifying.delete(sent));
  };
  const station = new Station(project, { ...options, announce });
  const ending = new AbortController();
  const serving = services.map(async (service) => {
    while (!ending.signal.aborted) {
      await service(station, ending.signal).catch(({ message }) =>
        announce({ event: "error", task: project.name, title: "", message }),
      );
      await pause(RESTART_MS, ending.signal);
    }
  });
  try {
    await station.run();
  } finally {
    ending.abort();
    await Promise.all([...serving, ...notifying]);
  }
}

/** Gives `work` a signal that also aborts when the session closes, which then waits for it. */
async function whileOpen(
  { session, signal }: Context,
  work: (stopping: AbortController) => Promise<void>,
): Promise<void> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  const working = work(stopping);
  const forget = session.beforeClose(async () => {
    stop();
    await working.catch(() => {});
  });
  await working.finally(() => {
    forget();
    signal?.removeEventListener("abort", stop);
  });
}

/** Does for one task what a runner would, and returns when nothing more will happen without a person. */
export async function attend(context: Context, task: string, duties: Duty[]): Promise<void> {
  const project = await context.project();
  const pool: Pool = { limitedUntil: new Map(), stations: new Set() };
  const announce = ({ event, message }: Announcement): void => {
    if (event === "waiting" || event === "error") context.session.notify("info", message);
  };
  const options = { pool, announce, only: { task, duties }, foreground: true, stack: false, onText: context.onText };
  const services = duties.includes("run") ? [followLog, beat] : [followLog];
  await whileOpen(context, ({ signal }) => operate(project, services, { ...options, signal }));
}

/** Serves every project that has a folder on this computer, until it is stopped. */
export async function serve({ stack = false }: { stack?: boolean }, context: Context): Promise<void> {
  const { session, onText } = context;
  await adoptFolder(session, (await context.project()).id);
  const served = async (): Promise<[Project[], state: string]> => {
    const [catalog, settings] = [await session.catalog(), await readSettings(session)];
    const entries = catalog.projects.filter(({ id }) => foldersOf(settings, catalog.links, id).size > 0);
    const projects = await Promise.all(entries.map((entry) => session.openProject(catalog, entry)));
    return [projects, JSON.stringify([settings, catalog.links])];
  };
  if ((await served())[0].length === 0) {
    fail(
      "NOT_CONFIGURED",
      "No project has a repository on this computer. Run this inside one, or: openmates runner configure --folder PATH",
    );
  }
  const lease = await takeLease(session, RUNNER_LEASE);
  if (!lease) refuseSecondRunner();

  const pool: Pool = { limitedUntil: new Map(), stations: new Set() };
  const running = new Map<string, Promise<void>>();
  await whileOpen(context, async (stopping) => {
    const { signal } = stopping;
    try {
      for (
        let known = "";
        !signal.aborted && !(await liveLease(session, RUNNER_LEASE))?.stop;
        await pause(SETTINGS_MS, signal)
      ) {
        const [projects, state] = await served();
        for (const project of projects.filter(({ id }) => !running.has(id))) {
          // Only names and events, since a service's output ends up in the system's journal.
          const announce = ({ event, task, message }: Announcement): void =>
            onText?.(
              `${new Date().toISOString()} ${project.name} ${event === "error" ? `error: ${message}` : `${task} ${event}`}\n`,
            );
          running.set(project.id, operate(project, SERVICES, { pool, announce, signal, stack, foreground: false }));
          onText?.(`The runner is up for ${project.name}.\n`);
        }
        for (const station of state === known ? [] : pool.stations) {
          station.wake();
          station.activity.ring();
        }
        known = state;
      }
    } finally {
      stopping.abort();
      await Promise.allSettled(running.values());
      await lease.release();
    }
  });
}
