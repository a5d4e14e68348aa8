import { type Advice, hasCode, type Intent, isFuture, type Project, type ProjectView, roleOf } from "@openmates/sdk";
import { isServedHere } from "../computer/presence.ts";
import { SCHEDULE, startsRuns } from "../records/schedule.ts";
import { nextTime } from "../time/cron.ts";
import { trustPolicy } from "../trust/shared-records.ts";
import { currentKeys } from "../webhooks/keys.ts";
import { countWaiting } from "../webhooks/waiting.ts";
import { isHeld } from "./hold.ts";
import { causeAt, dueTime, mayRunHere, occurrenceIntents } from "./occurrence.ts";

const SCHEDULES_PER_COMMIT = 20;
const RETRY_SECONDS = 60;
/** How often a device with no runner asks the relay whether a webhook for people has deliveries. */
const DELIVERY_POLL_SECONDS = 5;

interface Entry {
  version: number;
  /** When its next task is due. */
  time?: number;
  runs: boolean;
  hook: boolean;
}

/** When each schedule is next due. It is saved, so that only the schedules that changed or came due are opened again. */
export type Agenda = Record<string, Entry>;

export function firstTime(entries: Entry[]): number {
  return entries.reduce((first, { time = first }) => Math.min(first, time), Infinity);
}

/** The webhooks whose tasks need no runner and whose secret this device holds: each one's id on the relay, by schedule. */
async function receivedHere(view: ProjectView, agenda: Agenda): Promise<Map<string, string>> {
  const hooks = new Map<string, string>();
  for (const [id, { hook, runs }] of Object.entries(agenda)) {
    const value = hook && !runs ? (await SCHEDULE.current(view, id))?.value : undefined;
    if (
      value?.hook &&
      !value.paused &&
      (await currentKeys(view, Object.keys(value.hook.secrets))).includes(view.device)
    )
      hooks.set(id, value.hook.id);
  }
  return hooks;
}

async function refresh(view: ProjectView, now: number): Promise<Agenda> {
  // What was worked out before the clock was put back would pass over the times in between.
  const isCurrent = ((await view.derived.get<number>("agenda-at")) ?? Infinity) <= now;
  const before = (isCurrent && (await view.derived.get<Agenda>("agenda"))) || {};
  const entries: [string, Entry][] = [];
  for (const [id, { version }] of await SCHEDULE.list(view)) {
    const known = before[id];
    if (known?.version === version && (known.time ?? Infinity) > now) entries.push([id, known]);
    else {
      const schedule = await SCHEDULE.current(view, id);
      let time = schedule && (await dueTime(view, schedule, now));
      // One that is dated in the future counts from when this device sees that.
      const isNew = known?.version !== version;
      if (schedule?.value.cron && time && isNew && isFuture(schedule.value.since, now))
        time = nextTime({ cron: schedule.value.cron, zone: schedule.value.zone }, now);
      const runs = !!schedule && startsRuns(schedule.value);
      entries.push([id, { version, time, runs, hook: !!schedule?.value.hook }]);
    }
  }
  const agenda = Object.fromEntries(entries);
  await view.derived.set("agenda", agenda);
  await view.derived.set("agenda-at", now);
  const policy = await trustPolicy(view);
  for (const [id, { time = Infinity, hook }] of entries)
    if ((hook || time <= now) && (await isHeld(view, id, policy))) delete agenda[id];
  const writes = ((await roleOf(view)) ?? "viewer") !== "viewer";
  const poll = (await receivedHere(view, agenda)).size > 0 ? now + DELIVERY_POLL_SECONDS : Infinity;
  const next = Math.min(poll, firstTime(Object.values(agenda).filter(({ runs }) => !runs)));
  await view.setTimer(writes ? next : now + 3600);
  return writes ? agenda : {};
}

/**
 * Creates the tasks of the schedules that are due, and returns the agenda. Only a runner makes those that start a run, and only from
 * the schedules that its computer trusts, so that they go to one which can work on them.
 */
export async function makeDueTasks(project: Project, { asRunner = false } = {}): Promise<Agenda> {
  const now = project.session.now();
  const agenda = await project.updateDerived((view) => refresh(view, now));
  const due = Object.entries(agenda).filter(([, { time = Infinity, runs }]) => time <= now && (asRunner || !runs));
  if (due.length === 0) return agenda;
  await project.writeSeries(async (write) => {
    for (let start = 0; start < due.length; start += SCHEDULES_PER_COMMIT) {
      await write(async (view) => {
        const policy = await trustPolicy(view);
        const intents: Intent[] = [];
        for (const [id] of due.slice(start, start + SCHEDULES_PER_COMMIT)) {
          const schedule = await SCHEDULE.current(view, id);
          const time = (schedule && (await dueTime(view, schedule, now))) ?? Infinity;
          if (!schedule || time > now || (await isHeld(view, id, policy))) continue;
          if (startsRuns(schedule.value) && !(asRunner && (await mayRunHere(view, schedule, policy)))) continue;
          intents.push(
            ...(await occurrenceIntents(view, schedule, await causeAt(view, schedule, time), { policy, now })),
          );
        }
        return intents;
      });
    }
  });
  return project.updateDerived((view) => refresh(view, now));
}

/** Makes the tasks for people that webhooks' deliveries ask for, unless a runner here sees to that. */
async function receiveInPassing(project: Project, agenda: Agenda): Promise<void> {
  const hooks = await project.readConfirmed((view) => receivedHere(view, agenda));
  if (hooks.size === 0 || (await isServedHere(project))) return;
  const counts = await countWaiting(project, [...hooks.values()]);
  const waiting = [...hooks].flatMap(([id, hook]) => (counts?.get(hook) ? id : []));
  if (waiting.length > 0) await (await import("./deliveries.ts")).receiveWaiting(project, waiting);
}

/** As `makeDueTasks`, during a command that is about something else. It therefore only warns if it fails. */
export async function makeDueTasksInPassing(project: Project): Promise<void> {
  try {
    await receiveInPassing(project, await makeDueTasks(project));
  } catch (error) {
    if (hasCode(error, "RELAY_UNREACHABLE")) return;
    const { message, next } = error as Error & Advice;
    project.session.notify("warning", `A repeating task could not be made yet: ${message}`, { next });
    await project.updateDerived((view) => view.setTimer(project.session.now() + RETRY_SECONDS)).catch(() => {});
  }
}
