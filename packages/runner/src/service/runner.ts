import type { Duty } from "@openmates/automation/computer/local-runner";
import { adoptFolder, foldersOf, readSettings } from "@openmates/automation/computer/settings";
import { type Context, fail, type Project, pause, type Session, suggest } from "@openmates/sdk";
import { CopyGuard, isOtherCopy } from "../runs/copies.ts";
import type { Announcement } from "../runs/runtime.ts";
import { Pool } from "../scheduler/workers.ts";
import { wallClock } from "../system/clock.ts";
import { liveLease, RUNNER_LEASE, refuseSecondRunner, takeLease } from "../system/leases.ts";
import { requireSupportedSystem } from "../system/supported.ts";
import { runProject } from "./project.ts";

const SETTINGS_MS = 1000;

/** Other work that lasts as long as the runner does, such as keeping bridges in step. It must not throw. */
export type Companion = (session: Session, signal: AbortSignal) => Promise<void>;

/** Gives `work` a signal that also aborts when the session closes. The session then waits for it. */
async function whileOpen(
  { session, signal }: Context,
  work: (signal: AbortSignal, stop: () => void) => Promise<void>,
): Promise<void> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const working = work(AbortSignal.any([stopping.signal, signal ?? []].flat()), stop);
  const forget = session.beforeClose(async () => {
    stop();
    await working.catch(() => {});
  });
  await working.finally(forget);
}

/** Does for one task what a runner would, and returns when nothing more will happen without a person. */
export async function runInForeground(context: Context, task: string, duties: Duty[]): Promise<void> {
  const project = await context.project();
  const announce = ({ event, message, next }: Announcement): void => {
    const step = next && { ...next, input: { project: project.name, ...next.input } };
    if (event === "waiting" || event === "error") context.session.notify("info", message, { next: step });
  };
  const options = { announce, only: { task, duties }, stack: false, onText: context.onText };
  await whileOpen(context, (signal) => runProject(project, new Pool(), { ...options, signal }));
}

/** The projects that have a folder on this computer, and a text that changes whenever the settings do. */
async function servedProjects(session: Session): Promise<{ projects: Project[]; state: string }> {
  const [catalog, settings] = [await session.catalog(), await readSettings(session)];
  const entries = catalog.projects.filter(
    ({ id, archived }) => !archived && foldersOf(settings, catalog.links, id).size > 0,
  );
  const projects = await Promise.all(entries.map((entry) => session.openProject(catalog, entry)));
  return { projects, state: JSON.stringify([settings, catalog.links]) };
}

/** Prints only names and events, since a service's output ends up in the system's journal. */
function logLine({ name, session }: Project, { event, task, message }: Announcement): string {
  const time = new Date(wallClock(session)).toISOString();
  return `${time} ${name} ${event === "error" ? `error: ${message}` : `${task} ${event}`}\n`;
}

/** Trouble with a code is told to the user by the session. */
async function admitUnattended(session: Session): Promise<void> {
  const { invitations = [] } = await session.catalog();
  if (invitations.some(({ unattended }) => unattended)) await session.attend({ onlyUnattended: true }).catch(() => {});
}

/** Refuses a runner that has nothing to serve, or that would work beside another copy of this state folder. */
export async function prepareToServe(context: Context, takeOver?: boolean): Promise<void> {
  requireSupportedSystem();
  const { session, signal } = context;
  await adoptFolder(session, (await context.project()).id);
  const { projects } = await servedProjects(session);
  if (projects.length === 0) {
    const advice = suggest("Run this inside one, or", "runner.configure", { folder: null });
    fail("NOT_CONFIGURED", "No project has a repository on this computer.", advice);
  }
  if (await liveLease(session, RUNNER_LEASE)) refuseSecondRunner();
  const enter = (project: Project): Promise<void> =>
    new CopyGuard(project).enter({ takeOver, signal }).catch((error) => {
      // One project's trouble must not keep the runner from the others. It tries that one again.
      if (isOtherCopy(error) || takeOver) throw error;
    });
  await Promise.all(projects.map(enter));
}

/** Serves every project that has a folder on this computer, until it is stopped. */
export async function serve(
  { stack = false }: { stack?: boolean },
  context: Context,
  companion?: Companion,
): Promise<void> {
  const { session, onText } = context;
  const lease = (await takeLease(session, RUNNER_LEASE)) ?? refuseSecondRunner();
  const pool = new Pool();
  const running = new Map<string, { project: Project; ending: AbortController; ended: Promise<unknown> }>();
  await whileOpen(context, async (signal, stop) => {
    const accompanying = companion?.(session, signal);
    let known = "";
    let admitting: Promise<void> | undefined;
    let failure: unknown;
    const stopWith = (error: unknown): void => {
      failure ??= error;
      stop();
    };
    try {
      while (!signal.aborted && !(await liveLease(session, RUNNER_LEASE))?.stop) {
        const { projects, state: settings } = await servedProjects(session);
        for (const project of projects.filter(({ id }) => !running.has(id))) {
          const announce = (announcement: Announcement): void => onText?.(logLine(project, announcement));
          const ending = new AbortController();
          const ended = runProject(project, pool, { announce, signal: AbortSignal.any([signal, ending.signal]), stack })
            .catch(stopWith)
            .then(() => ending.signal.aborted && running.delete(project.id));
          running.set(project.id, { project, ending, ended });
          onText?.(`The runner is up for ${project.name}.\n`);
        }
        for (const { id, archived } of (await session.catalog()).projects)
          if (archived) running.get(id)?.ending.abort();
        // A relay that a project has just moved to has none of its heartbeats yet.
        const state = settings + [...running.values()].map(({ project }) => project.relay.url).join();
        for (const { wakeups, activity } of state === known ? [] : pool.members) {
          wakeups.wake();
          activity.ring();
        }
        known = state;
        admitting ??= admitUnattended(session).finally(() => {
          admitting = undefined;
        });
        await pause(SETTINGS_MS, signal);
      }
    } finally {
      stop();
      await Promise.allSettled([...[...running.values()].map(({ ended }) => ended), accompanying, admitting]);
      await lease.release();
    }
    if (failure) throw failure;
  });
}
