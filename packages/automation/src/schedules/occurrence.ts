import {
  compactCard,
  type Intent,
  isFuture,
  ownWordsCheck,
  type ProjectView,
  projectHash,
  roleOf,
  toUuid,
  untrustedBrowsers,
} from "@openmates/sdk";
import { newRunIntent, runId } from "../records/run.ts";
import { OCCURRENCE, type OccurrenceValue, SCHEDULE, type StoredSchedule, startsRuns } from "../records/schedule.ts";
import { pendingTime } from "../time/cron.ts";
import { dayIn } from "../time/zone.ts";
import type { TrustPolicy } from "../trust/shared-records.ts";

export interface Cause {
  trigger: OccurrenceValue["trigger"];
  time: number;
  /** What sets it apart from the schedule's other occurrences. */
  key: string | number;
}

const onTime = (time: number): Cause => ({ trigger: "time", time, key: time });

/** The same on every member's device, and the rules refuse a second task with one id, even after its deletion. */
async function occurrenceTask(view: ProjectView, schedule: string, { trigger, key }: Cause): Promise<string> {
  return toUuid(await projectHash(view, "occurrence", schedule, trigger, key));
}

const hasBeenMade = async (view: ProjectView, task: string): Promise<boolean> =>
  (await view.knownTasks([task])).size > 0;

/** The last time that has had its task. Putting that back can start a run, so an untrusted browser is not believed. */
async function recordedThrough(
  view: ProjectView,
  { id, value: schedule }: StoredSchedule,
): Promise<number | undefined> {
  const doubted = startsRuns(schedule) ? await untrustedBrowsers(view) : undefined;
  for await (const { value, seq } of OCCURRENCE.versions(view, id))
    if (!doubted?.has(await view.signerOf(seq))) return value.through;
}

/** A time in the future came from a wrong clock, and must not hold the schedule up. */
async function doneThrough(view: ProjectView, schedule: StoredSchedule, now: number): Promise<number> {
  const through = (await recordedThrough(view, schedule)) ?? 0;
  return Math.max(0, ...[schedule.value.since, through].filter((time) => !isFuture(time, now)));
}

/** A task that a wrong clock made early, before that of the time before it, does not stand for its own time. */
export async function causeAt(view: ProjectView, schedule: StoredSchedule, time: number): Promise<Cause> {
  const { id } = schedule;
  const through = (await recordedThrough(view, schedule)) ?? time;
  if (through >= time) return onTime(time);
  const [own, last] = [await occurrenceTask(view, id, onTime(time)), await occurrenceTask(view, id, onTime(through))];
  const made = await view.knownTasks([own, last]);
  const wasEarly = (made.get(own)?.number ?? Infinity) < (made.get(last)?.number ?? 0);
  return wasEarly ? { trigger: "time", time, key: `${time} again` } : onTime(time);
}

/** The time that is due, or else the next time. Of several that were missed, only the last is due. */
export async function dueTime(view: ProjectView, schedule: StoredSchedule, now: number): Promise<number | undefined> {
  const { cron, zone, paused } = schedule.value;
  if (!cron || paused) return undefined;
  const time = pendingTime({ cron, zone }, await doneThrough(view, schedule, now), now);
  const made =
    time !== undefined &&
    time <= now &&
    (await hasBeenMade(view, await occurrenceTask(view, schedule.id, await causeAt(view, schedule, time))));
  return made ? pendingTime({ cron, zone }, now, now) : time;
}

export async function mayRunHere(view: ProjectView, { id }: StoredSchedule, policy: TrustPolicy): Promise<boolean> {
  const versions = await SCHEDULE.trusted(view, id, policy);
  return !!versions && versions.usable === versions.current;
}

/** Whoever's computer makes the task signs it, so a note marks text that this account did not write. */
async function noteFor(view: ProjectView, schedule: StoredSchedule, task: string, policy: TrustPolicy) {
  const own: TrustPolicy = { trusts: await ownWordsCheck(view), approved: () => false };
  if (await mayRunHere(view, schedule, own)) return undefined;
  const vouched = startsRuns(schedule.value) && (await mayRunHere(view, schedule, policy));
  return { origin: "schedule", ...(vouched && { thread: runId(task, 1) }) };
}

/**
 * The task, its run if it has one, and the entry in the history. Empty if it has been made.
 * @param outside - Text that came with a webhook's delivery.
 * @param computer - Where the run goes. By default this device.
 */
export async function occurrenceIntents(
  view: ProjectView,
  schedule: StoredSchedule,
  cause: Cause,
  { policy, now, outside, computer }: { policy: TrustPolicy; now: number; outside?: string; computer?: string },
): Promise<Intent[]> {
  const task = await occurrenceTask(view, schedule.id, cause);
  if (await hasBeenMade(view, task)) return [];
  const { title, description, labels, criteria, priority, dueIn, zone, agent, model, skill } = schedule.value;
  const { trigger, time } = cause;
  const card = compactCard({
    title,
    labels,
    priority,
    criteria: criteria?.map((text) => ({ text, done: false })),
    due: dueIn === undefined ? undefined : dayIn(zone, time, dueIn),
  });
  const account = schedule.value.assignee;
  const assignee = account && (await roleOf(view, account)) ? { account } : null;
  const note = await noteFor(view, schedule, task, policy);
  const intents: Intent[] = [{ type: "create", task, status: "todo", assignee, card, description, note }];
  if (outside) intents.push({ type: "comment", task, comment: task, content: { message: outside, origin: "webhook" } });
  if (startsRuns(schedule.value)) {
    const request = { computer: computer ?? view.device, trigger: "schedule", agent, model, skill } as const;
    intents.push(await newRunIntent(view, task, request));
  }
  const through = trigger === "time" ? time : await doneThrough(view, schedule, now);
  return [...intents, OCCURRENCE.put(schedule.id, { task, trigger, time, through })];
}
