import { type Context, describeAuthors, idsOf, memberNames, type Project, type ProjectView } from "@openmates/sdk";
import { type Presences, readPresence } from "../computer/presence.ts";
import { isInterrupted } from "../records/interruption.ts";
import { newestRun, stateOf } from "../records/run.ts";
import { OCCURRENCE, resolveSchedule, SCHEDULE, type ScheduleValue, startsRuns } from "../records/schedule.ts";
import type { Occurrence, Schedule, ScheduleList, ShownSchedule } from "../results/schedules.ts";
import { nextTimes } from "../time/cron.ts";
import { inWords, rhythmOf } from "../time/wording.ts";
import { type TrustedVersions, type TrustPolicy, trustPolicy } from "../trust/shared-records.ts";
import { hookUrl } from "../webhooks/address.ts";
import { currentKeys } from "../webhooks/keys.ts";
import { countWaiting } from "../webhooks/waiting.ts";
import { holdOn } from "./hold.ts";

const TIMES_SHOWN = 3;

export async function presentSchedule(
  project: Project,
  view: ProjectView,
  id: string,
  policy: TrustPolicy,
): Promise<Schedule> {
  const { current, usable, authors } = (await SCHEDULE.trusted(view, id, policy)) as TrustedVersions<ScheduleValue>;
  const { value, hash, version } = current;
  const { cron, zone, hook } = value;
  const held = await holdOn(view, id, policy);
  const reasons = [
    held.authors.length > 0 && "A removed device wrote it. Approve it, or vouch for the device.",
    held.secretHolders.length > 0 && "A removed device has its secret. Make a new one, or vouch for the device.",
  ];
  const hold = reasons.filter(Boolean).join(" ") || null;
  const paused = !!value.paused || !!hold;
  const [assignee] = (await memberNames(view, [value.assignee])).values();
  const receiving = await currentKeys(view, Object.keys(hook?.secrets ?? {}));
  const receivers = await memberNames(view, await Promise.all(receiving.map((device) => view.ownerOfDevice(device))));
  return {
    schedule_id: id,
    title: value.title,
    description: value.description ?? "",
    labels: value.labels ?? [],
    criteria: value.criteria ?? [],
    priority: value.priority ?? 0,
    assignee_name: assignee ?? null,
    due_in_days: value.dueIn ?? null,
    when: [cron && inWords(cron), hook && "on a webhook"].filter(Boolean).join(" and "),
    rhythm: rhythmOf(cron ?? undefined),
    cron: cron ?? null,
    zone,
    webhook_url: hook && !project.isEmbedded ? hookUrl(project, hook) : null,
    receivers: [...receivers.values()],
    receives_here: receiving.includes(view.device),
    waiting: null,
    runs: startsRuns(value),
    agent: value.agent ?? null,
    model: value.model ?? null,
    skill: value.skill ?? null,
    paused,
    hold,
    next_times: cron && !paused ? nextTimes({ cron, zone }, project.session.now(), TIMES_SHOWN) : [],
    authors: await describeAuthors({ view }, authors),
    hash,
    needs_approval: (startsRuns(value) && usable !== current) || held.authors.length > 0,
    version,
  };
}

/** The same schedules, with how many deliveries wait for each webhook. */
async function withWaiting(project: Project, schedules: Schedule[]): Promise<Schedule[]> {
  const hooks = new Map<string, string>();
  await project.readLocal(async (view) => {
    for (const { schedule_id: id, webhook_url } of schedules) {
      const hook = webhook_url && (await SCHEDULE.current(view, id))?.value.hook;
      if (hook) hooks.set(id, hook.id);
    }
  });
  const counts = await countWaiting(project, [...hooks.values()]);
  return schedules.map((own) => ({ ...own, waiting: counts?.get(hooks.get(own.schedule_id) ?? "") ?? null }));
}

export async function showSchedule({ id }: { id: string }, context: Context): Promise<ShownSchedule> {
  const project = await context.project();
  const shown = await project.read(async (view) =>
    presentSchedule(project, view, (await resolveSchedule(view, id)).id, await trustPolicy(view)),
  );
  const [schedule = shown] = await withWaiting(project, [shown]);
  return { schedule };
}

export async function listSchedules(context: Context): Promise<ScheduleList> {
  const project = await context.project();
  const listed = await project.read(async (view) => {
    const policy = await trustPolicy(view);
    const schedules: Schedule[] = [];
    for (const { id } of await SCHEDULE.readAll(view)) schedules.push(await presentSchedule(project, view, id, policy));
    const next = ({ next_times: [time = Number.MAX_SAFE_INTEGER] }: Schedule): number => time;
    return schedules.sort((a, b) => next(a) - next(b) || a.title.localeCompare(b.title));
  });
  return { schedules: await withWaiting(project, listed) };
}

/** Newest first. Without `presence`, no run counts as interrupted. */
export async function historyOf(
  view: ProjectView,
  schedule: string,
  limit: number,
  presence?: Presences,
): Promise<Occurrence[]> {
  const occurrences: Occurrence[] = [];
  for await (const { value, time } of OCCURRENCE.versions(view, schedule)) {
    const row = (await view.knownTasks([value.task])).get(value.task);
    if (!row) continue;
    const run = await newestRun(view, value.task);
    const state = run ? await stateOf(view, run, await view.task(value.task)) : null;
    occurrences.push({
      trigger: value.trigger,
      scheduled_at: value.time,
      created_at: time,
      task_id: value.task,
      ...(row.deleted || row.trashed ? { short_id: null } : idsOf(view, row)),
      status: row.deleted || row.trashed ? null : row.status,
      run_state: state,
      run_interrupted: !!run && !!state && !!presence && isInterrupted(run, state, presence),
    });
    if (occurrences.length === limit) break;
  }
  return occurrences;
}

export async function scheduleHistory({ id, limit = 50 }: { id: string; limit?: number }, context: Context) {
  const project = await context.project();
  const presence = await readPresence(project);
  return project.read(async (view) => ({
    occurrences: await historyOf(view, (await resolveSchedule(view, id)).id, limit, presence),
  }));
}
