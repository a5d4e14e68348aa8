import {
  assignedAccount,
  assignedAi,
  type Context,
  fail,
  type Intent,
  LIMITS,
  type Parsed,
  type Replica,
  randomBytes,
  rowKey,
  toHex,
} from "@openmates/sdk";
import { checkCount } from "@openmates/sdk/operations/task-fields";
import { parseAgent } from "@openmates/sdk/tasks/links";
import { resolveAssignee } from "@openmates/sdk/tasks/people";
import { parseZone } from "@openmates/sdk/time-zone";
import { adoptFolder } from "../computer/settings.ts";
import { approveHash, judgeOf, originOf, projectSettings } from "../consent/records.ts";
import { NAME_PATTERN } from "../runs/record.ts";
import { closeHook, newHook, newSecret, openHook, webhookOf } from "../webhooks/address.ts";
import { type Cause, occurrenceIntents } from "./occurrence.ts";
import type { scheduleFields } from "./operations.ts";
import { historyOf, presentSchedule, showSchedule } from "./present.ts";
import { ID_LENGTH, OCCURRENCE, resolveSchedule, SCHEDULE, type ScheduleValue, startsRuns } from "./record.ts";
import type { Occurrence, ScheduleResult } from "./types.ts";
import { cronFromWords, parseCron } from "./wording.ts";

type Fields = Parsed<ReturnType<typeof scheduleFields>> & { title?: string };
type Target = { id: string; ifVersion?: number };

const isNone = (typed: string): boolean => /^(none|)$/i.test(typed.trim());

function withTiming(before: ScheduleValue, { every, at, on, cron, zone }: Fields, now: number): ScheduleValue {
  const inWords = every !== undefined || at !== undefined || on !== undefined;
  if (!inWords && cron === undefined && zone === undefined) return before;
  if (inWords && cron !== undefined) fail("USAGE", "Give --cron, or --every with --at and --on, but not both.");
  if (before.hook && (inWords || cron !== undefined)) fail("USAGE", "A webhook's schedule has no times.");
  const pattern = inWords
    ? cronFromWords({ every, at, on }, before.cron)
    : cron === undefined
      ? before.cron
      : parseCron(cron, now);
  const timing = { cron: pattern, zone: zone === undefined ? before.zone : parseZone(zone) };
  // A new timing owes nothing for the past.
  return timing.cron === before.cron && timing.zone === before.zone ? before : { ...before, ...timing, since: now };
}

async function withFields(view: Replica, before: ScheduleValue, input: Fields, now: number): Promise<ScheduleValue> {
  const value = { ...withTiming(before, input, now) };
  const { title, description, criteria, priority, dueIn, assign, agent } = input;
  const labels = input.labels && [...new Set(input.labels)];
  checkCount(labels?.length ?? 0, LIMITS.labels, "labels");
  checkCount(criteria?.length ?? 0, LIMITS.criteria, "criteria");
  for (const [key, given] of Object.entries({ title, description, labels, criteria, priority, dueIn }))
    if (given !== undefined) value[key] = given ?? undefined;
  for (const key of ["model", "skill"] as const) {
    const given = input[key];
    if (given && !NAME_PATTERN.test(given)) fail("USAGE", `"${given}" is not the name of a ${key}.`);
    if (given !== undefined) value[key] = isNone(given) ? undefined : given;
  }
  if (input.skill && value.skill) await (await import("../skills/record.ts")).requireSkill(view, value.skill);
  if (agent !== undefined) value.agent = isNone(agent) ? undefined : parseAgent(agent);
  if (assign !== undefined) {
    const assignee = await resolveAssignee(view, assign);
    if (assignedAi(assignee)) fail("USAGE", "To have an agent work on each task, use --agent.");
    value.assignee = assignedAccount(assignee) ?? undefined;
  }
  if (value.assignee && startsRuns(value))
    fail("USAGE", "A schedule's tasks go to a person or to an agent, not to both.");
  return value;
}

/** Writes the value that `change` gives, and keeps the relay's address for a webhook in step with it. */
async function save(
  context: Context,
  change: (view: Replica) => Promise<{ id: string; before?: ScheduleValue; value: ScheduleValue }>,
): Promise<ScheduleResult> {
  const project = await context.project();
  const own = await projectSettings(project);
  let saved!: Awaited<ReturnType<typeof change>>;
  const schedule = await project.write({
    queue: false,
    async plan(view) {
      saved = await change(view);
      const { id, before, value } = saved;
      if (JSON.stringify(before) === JSON.stringify(value)) return [];
      return [{ type: "record", kind: SCHEDULE.kind, id, value: { ...value, origin: originOf(context).origin } }];
    },
    result: async (view) =>
      presentSchedule(project, view, await resolveSchedule(view, saved.id), await judgeOf(view, own)),
  });
  const { hook, paused } = saved.value;
  if (hook && saved.before) await (paused ? closeHook : openHook)(project, hook);
  return { schedule, webhook: hook && hook.secret !== saved.before?.hook?.secret ? webhookOf(project, hook) : null };
}

function update(
  context: Context,
  { id: typed, ifVersion }: Target,
  edit: (before: ScheduleValue, view: Replica) => ScheduleValue | Promise<ScheduleValue>,
) {
  return save(context, async (view) => {
    const { id, value: before, version } = await resolveSchedule(view, typed);
    if (ifVersion !== undefined && ifVersion !== version) {
      fail("VERSION_CONFLICT", `The schedule is at version ${version}, not ${ifVersion}. Read it again and retry.`);
    }
    return { id, before, value: await edit(before, view) };
  });
}

export async function createSchedule(input: Fields & { title: string; webhook?: boolean }, context: Context) {
  const { every, at, on, cron, webhook, title, zone } = input;
  if (!webhook && [every, at, on, cron].every((given) => given === undefined))
    fail("USAGE", "Say when: --every hourly|daily|weekdays|weekly, --cron PATTERN, or --webhook.");
  const project = await context.project();
  const now = context.session.now();
  const id = toHex(randomBytes(ID_LENGTH / 2));
  const hook = webhook ? newHook(project) : undefined;
  const blank = { title, zone: parseZone(zone), since: now, hook };
  // The relay may refuse, and then no schedule should be left behind.
  if (hook) await openHook(project, hook);
  return save(context, async (view) => ({ id, value: await withFields(view, blank, input, now) })).catch(
    async (error) => {
      if (hook) await closeHook(project, hook).catch(() => {});
      throw error;
    },
  );
}

export const editSchedule = (input: Fields & Target, context: Context) =>
  update(context, input, (before, view) => withFields(view, before, input, context.session.now()));

export const pauseSchedule = (target: Target, context: Context) =>
  update(context, target, (before) => ({ ...before, paused: true }));

export const resumeSchedule = (target: Target, context: Context) =>
  update(context, target, (before) =>
    before.paused ? { ...before, paused: undefined, since: context.session.now() } : before,
  );

export const rotateSecret = (target: Target, context: Context) =>
  update(context, target, (before) => {
    const hook = before.hook ?? fail("INVALID_STATE", "This schedule has no webhook.");
    return { ...before, hook: { ...hook, secret: newSecret() } };
  });

export async function approveSchedule({ id, hash }: Target & { hash: string }, context: Context) {
  await approveHash(context, "The schedule", (await showSchedule({ id }, context)).schedule.hash, hash);
  return showSchedule({ id }, context);
}

export async function deleteSchedule({ id: typed }: Target, context: Context): Promise<{ deleted: string }> {
  const project = await context.project();
  const { id, value } = await project.read((view) => resolveSchedule(view, typed));
  await project.write({
    queue: false,
    async plan(view) {
      const intents: Intent[] = [];
      for (const kind of [SCHEDULE.kind, OCCURRENCE])
        if ((await view.log.row(rowKey.record(kind, id)))?.deleted === false)
          intents.push({ type: "record", kind, id, value: null });
      return intents;
    },
    result: async () => {},
  });
  if (value.hook && !project.isEmbedded) await closeHook(project, value.hook);
  return { deleted: id };
}

export async function runSchedule({ id: typed }: Target, context: Context): Promise<{ occurrence: Occurrence }> {
  const { session } = context;
  const project = await context.project();
  const { id, value } = await project.read((view) => resolveSchedule(view, typed));
  if (startsRuns(value) && !(await adoptFolder(session, project.id))) {
    fail(
      "NOT_CONFIGURED",
      "This project has no repository on this computer. Run this inside one, or: openmates runner configure --folder PATH",
    );
  }
  const own = await projectSettings(project);
  const now = session.now();
  return project.write({
    queue: false,
    async plan(view, newId) {
      const cause: Cause = { trigger: "manual", time: now, key: newId() };
      return occurrenceIntents(view, await resolveSchedule(view, id), cause, { judge: await judgeOf(view, own), now });
    },
    async result(view, [created]) {
      const recent = await historyOf(view, id, 20);
      return { occurrence: recent.find(({ task_id }) => task_id === (created as { task: string }).task) as Occurrence };
    },
  });
}
