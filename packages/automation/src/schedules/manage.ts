import {
  assignedAccount,
  assignedAi,
  type Context,
  checkItems,
  fail,
  isBrowser,
  type Key,
  needsComputer,
  type Parsed,
  type ProjectView,
  parseAgent,
  parseZone,
  randomBytes,
  randomKey,
  resolveAssignee,
  retryWith,
  suggest,
  toHex,
} from "@openmates/sdk";
import { defaultComputer, resolveComputer } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import { requireFolder } from "../computer/settings.ts";
import { NAME_PATTERN } from "../records/run-schema.ts";
import {
  ID_LENGTH,
  OCCURRENCE,
  resolveSchedule,
  SCHEDULE,
  type ScheduleValue,
  startsRuns,
} from "../records/schedule.ts";
import { requireSkill } from "../records/skill.ts";
import type { Occurrence, ScheduleResult, ScheduleRun } from "../results/schedules.ts";
import type { DeletedResult } from "../results/skills.ts";
import { cronFromWords, parseCron } from "../time/wording.ts";
import { approveHash, originOf, trustPolicy } from "../trust/shared-records.ts";
import { newHook, newSeed, webhookOf } from "../webhooks/address.ts";
import { closeHook, openHook, openSecret, withSecret } from "../webhooks/keys.ts";
import { parseSendersSecret, signingSecret, withSendersSecret } from "../webhooks/senders-secret.ts";
import type { scheduleFields } from "./fields.ts";
import { type Cause, mayRunHere, occurrenceIntents } from "./occurrence.ts";
import { historyOf, presentSchedule, showSchedule } from "./present.ts";

type Fields = Parsed<ReturnType<typeof scheduleFields>> & { title?: string };
type Target = { id: string; ifVersion?: number };

const isNone = (typed: string): boolean => /^(none|)$/i.test(typed.trim());

function withTiming(before: ScheduleValue, { every, at, on, cron, zone }: Fields, now: number): ScheduleValue {
  const inWords = every !== undefined || at !== undefined || on !== undefined;
  if (!inWords && cron === undefined && zone === undefined) return before;
  if (inWords && cron !== undefined)
    fail("USAGE", "cron cannot go with a rhythm, a time of day or weekdays.", { field: "cron" });
  if (before.hook && (inWords || cron !== undefined)) fail("USAGE", "A webhook's schedule has no times.");
  const typed = cron === undefined ? before.cron : parseCron(cron, now);
  const pattern = inWords ? cronFromWords({ every, at, on }, before.cron) : typed;
  const timing = { cron: pattern, zone: zone === undefined ? before.zone : parseZone(zone) };
  // A new timing makes no tasks for times that have passed.
  return timing.cron === before.cron && timing.zone === before.zone ? before : { ...before, ...timing, since: now };
}

/** @param secret - A new one. Without it, the one that this device holds is passed on. */
async function withReceivers(
  view: ProjectView,
  value: ScheduleValue,
  typed: string[],
  secret?: Key,
): Promise<ScheduleValue> {
  const hook = value.hook ?? fail("USAGE", "Only a webhook has receivers.");
  const key = secret ?? (await openSecret(view, hook));
  const advice = suggest("Use one that does, or make a new secret", "schedules.rotate", { id: null });
  if (!key) fail("FORBIDDEN", "This device does not hold the webhook's secret.", advice);
  const devices: string[] = [];
  for (const name of typed) if (!isNone(name)) devices.push(await resolveComputer(view, name));
  return { ...value, hook: await withSecret(view, hook, key, devices) };
}

async function withFields(
  view: ProjectView,
  before: ScheduleValue,
  input: Fields,
  now: number,
  secret?: Key,
): Promise<ScheduleValue> {
  const value = { ...withTiming(before, input, now) };
  const { title, description, criteria, priority, dueIn, assign, agent } = input;
  const labels = input.labels && [...new Set(input.labels)];
  checkItems("labels", labels?.length ?? 0);
  checkItems("criteria", criteria?.length ?? 0);
  for (const [key, given] of Object.entries({ title, description, labels, criteria, priority, dueIn }))
    if (given !== undefined) value[key] = given ?? undefined;
  for (const key of ["model", "skill"] as const) {
    const given = input[key];
    if (given && !NAME_PATTERN.test(given)) fail("USAGE", `"${given}" is not the name of a ${key}.`);
    if (given !== undefined) value[key] = isNone(given) ? undefined : given;
  }
  if (input.skill && value.skill) await requireSkill(view, value.skill);
  if (agent !== undefined) value.agent = isNone(agent) ? undefined : parseAgent(agent);
  if (assign !== undefined) {
    const assignee = await resolveAssignee(view, assign);
    if (assignedAi(assignee))
      fail("USAGE", "assign takes a person.", {
        field: "assign",
        ...retryWith("To have an agent work on each task", { assign: undefined, agent: assign }),
      });
    value.assignee = assignedAccount(assignee) ?? undefined;
  }
  if (value.assignee && startsRuns(value))
    fail("USAGE", "A schedule's tasks go to a person or to an agent, not to both.");
  return secret || input.receiver ? withReceivers(view, value, input.receiver ?? [], secret) : value;
}

/** The relay opens and closes a webhook only for a computer, and the schedule must stay in step with that. */
async function requireMayChange(view: ProjectView, { hook }: ScheduleValue): Promise<void> {
  if (hook && (await isBrowser(view))) needsComputer("work with webhooks");
}

/** Writes the value that `change` gives, and keeps the relay's address for a webhook in step with it. */
async function save(
  context: Context,
  change: (view: ProjectView) => Promise<{ id: string; before?: ScheduleValue; value: ScheduleValue }>,
  newSecret?: Key,
): Promise<ScheduleResult> {
  const project = await context.project();
  let saved!: Awaited<ReturnType<typeof change>>;
  const schedule = await project.write({
    queue: false,
    async plan(view) {
      saved = await change(view);
      const { id, before, value } = saved;
      await requireMayChange(view, value);
      if (JSON.stringify(before) === JSON.stringify(value)) return [];
      return [SCHEDULE.put(id, { ...value, origin: originOf(context).origin })];
    },
    result: async (view) => presentSchedule(project, view, saved.id, await trustPolicy(view)),
  });
  const { hook, paused } = saved.value;
  if (hook && saved.before) await (paused ? closeHook : openHook)(project, hook);
  return { schedule, webhook: hook && newSecret && !hook.sendersSecret ? webhookOf(project, hook, newSecret) : null };
}

function update(
  context: Context,
  { id: typed, ifVersion }: Target,
  edit: (before: ScheduleValue, view: ProjectView) => ScheduleValue | Promise<ScheduleValue>,
) {
  return save(context, async (view) => {
    const { id, value: before, version } = await resolveSchedule(view, typed);
    if (ifVersion !== undefined && ifVersion !== version) {
      fail("VERSION_CONFLICT", `The schedule is at version ${version}, not ${ifVersion}. Read it again and retry.`);
    }
    return { id, before, value: await edit(before, view) };
  });
}

export async function createSchedule(
  input: Fields & { title: string; webhook?: boolean; secret?: string; project?: string },
  context: Context,
) {
  const { every, at, on, cron, webhook, title, zone } = input;
  const senders = parseSendersSecret(input.secret);
  if (senders && !webhook) fail("USAGE", "Only a webhook has a secret.", retryWith("For one", { webhook: true }));
  if (!webhook && [every, at, on, cron].every((given) => given === undefined)) {
    const advice = retryWith("For a rhythm", { every: null });
    fail("USAGE", "Say when: give a rhythm (hourly, daily, weekdays or weekly), a cron pattern or a webhook.", advice);
  }
  await context.session.requireSettledProject(input.project);
  const project = await context.project();
  const now = context.session.now();
  const id = toHex(randomBytes(ID_LENGTH / 2));
  const secret = webhook ? randomKey() : undefined;
  const hook = secret && withSendersSecret(newHook(project), secret, senders);
  const blank = { title, zone: parseZone(zone), since: now, hook };
  // The relay may refuse, and then no schedule should be left behind.
  if (hook) await openHook(project, hook, secret);
  const create = async (view: ProjectView) => ({ id, value: await withFields(view, blank, input, now, secret) });
  return save(context, create, secret).catch(async (error) => {
    if (hook) await closeHook(project, hook).catch(() => {});
    throw error;
  });
}

export const editSchedule = (input: Fields & Target, context: Context) =>
  update(context, input, (before, view) => withFields(view, before, input, context.session.now()));

export const pauseSchedule = (target: Target, context: Context) =>
  update(context, target, (before) => ({ ...before, paused: true }));

export const resumeSchedule = (target: Target, context: Context) =>
  update(context, target, (before) =>
    before.paused ? { ...before, paused: undefined, since: context.session.now() } : before,
  );

export async function rotateSecret(input: Target & { secret?: string }, context: Context): Promise<ScheduleResult> {
  const senders = parseSendersSecret(input.secret);
  const secret = randomKey();
  const change = async (view: ProjectView) => {
    const schedule = await resolveSchedule(view, input.id);
    const { id, value: before } = schedule;
    const hook = before.hook ?? fail("INVALID_STATE", "This schedule has no webhook.");
    const held = await openSecret(view, hook);
    // It would count as new, though whoever held it can still sign.
    if (held && signingSecret(hook, held).text === senders)
      fail("INVALID_STATE", "The webhook has this secret already. For another, have the sender issue one.");
    // Any member can add a device to the list, so it stands only if all who wrote the schedule are trusted here.
    const kept = (await mayRunHere(view, schedule, await trustPolicy(view))) ? Object.keys(hook.secrets) : [];
    const rotated = await withSecret(view, { ...hook, seed: newSeed() }, secret, kept);
    return { id, before, value: { ...before, hook: withSendersSecret(rotated, secret, senders) } };
  };
  return save(context, change, secret);
}

export async function approveSchedule({ id, hash }: Target & { hash: string }, context: Context) {
  await approveHash(context, "The schedule", (await showSchedule({ id }, context)).schedule.hash, hash);
  return showSchedule({ id }, context);
}

export async function deleteSchedule({ id: typed }: Target, context: Context): Promise<DeletedResult> {
  const project = await context.project();
  const { id, value } = await project.read((view) => resolveSchedule(view, typed));
  await project.readConfirmed((view) => requireMayChange(view, value));
  await project.land(async (view) => [...(await SCHEDULE.erase(view, id)), ...(await OCCURRENCE.erase(view, id))]);
  if (value.hook && !project.isEmbedded) await closeHook(project, value.hook);
  return { deleted: id };
}

export async function runSchedule({ id: typed, on }: Target & { on?: string }, context: Context): Promise<ScheduleRun> {
  const { session } = context;
  const project = await context.project();
  const { id, value } = await project.read((view) => resolveSchedule(view, typed));
  const runner = await localRunner(session);
  if (startsRuns(value) && runner && on === undefined) {
    runner.requireSupportedSystem();
    await requireFolder(session, project.id);
  }
  const now = session.now();
  return project.write({
    queue: false,
    async plan(view, newId) {
      const cause: Cause = { trigger: "manual", time: now, key: newId() };
      const schedule = await resolveSchedule(view, id);
      const computer = startsRuns(schedule.value)
        ? await (on === undefined ? defaultComputer(view, runner) : resolveComputer(view, on))
        : undefined;
      return occurrenceIntents(view, schedule, cause, { policy: await trustPolicy(view), now, computer });
    },
    async result(view, [created]) {
      const recent = await historyOf(view, id, 20);
      return { occurrence: recent.find(({ task_id }) => task_id === (created as { task: string }).task) as Occurrence };
    },
  });
}
