import { ACTIVE_AIS, fail, field, LIMITS, lazy, type ProjectView, RecordType, suggest } from "@openmates/sdk";
import * as z from "zod/mini";
import { nextTime } from "../time/cron.ts";
import { CRON_PATTERN } from "../time/wording.ts";
import { SharedRecord, type Version } from "../trust/shared-records.ts";
import { NAME_PATTERN } from "./run-schema.ts";
import { MOST_DESCRIPTION, SCHEDULE_KIND } from "./schedule-kind.ts";

export const ID_LENGTH = 10;

const text = (most: number) => z.string().check(z.maxLength(2 * most));
const name = () => z.optional(z.string().check(z.regex(NAME_PATTERN)));

/** A schedule's webhook. `seed` is new with each secret. `secrets` has the secret, wrapped to each receiving device. */
const hookSchema = () =>
  z.object({
    id: field.intent(),
    seed: field.hash(),
    secrets: z.record(field.hash(), z.string().check(z.maxLength(2000))),
    /** One that the sender issued, sealed under that secret. */
    sendersSecret: z.optional(z.base64().check(z.maxLength(4000))),
  });

const scheduleSchema = lazy(() =>
  z.looseObject({
    title: text(LIMITS.titleCharacters),
    description: z.optional(text(MOST_DESCRIPTION)),
    labels: z.optional(z.array(text(LIMITS.labelCharacters)).check(z.maxLength(LIMITS.labels))),
    criteria: z.optional(z.array(text(LIMITS.titleCharacters)).check(z.maxLength(LIMITS.criteria))),
    priority: z.optional(z.int().check(z.gte(0), z.lte(4))),
    /** A member's account. */
    assignee: z.optional(field.hash()),
    dueIn: z.optional(z.int().check(z.gte(0), z.lte(3650))),
    cron: z.optional(z.string().check(z.regex(CRON_PATTERN))),
    zone: text(50),
    hook: z.optional(hookSchema()),
    agent: z.optional(z.enum(ACTIVE_AIS)),
    model: name(),
    skill: name(),
    paused: z.optional(z.boolean()),
    /** Only later times count. */
    since: field.time(),
  }),
);

const occurrenceSchema = lazy(() =>
  z.object({
    task: field.uuid(),
    trigger: z.enum(["time", "manual", "webhook"]),
    time: field.time(),
    /** The last of the schedule's own times that has had its task. */
    through: field.time(),
  }),
);

export type Hook = z.output<ReturnType<typeof hookSchema>>;
export type ScheduleValue = z.output<ReturnType<typeof scheduleSchema>>;
export type OccurrenceValue = z.output<ReturnType<typeof occurrenceSchema>>;
export type StoredSchedule = Version<ScheduleValue>;

const checked = new Set<string>();

function hasValidTiming({ cron = "0 0 * * *", zone }: ScheduleValue): boolean {
  try {
    if (!checked.has(`${cron} ${zone}`)) nextTime({ cron, zone }, 0);
    checked.add(`${cron} ${zone}`);
    return true;
  } catch {
    return false;
  }
}

export const SCHEDULE = new SharedRecord<ScheduleValue, ScheduleValue>({
  kind: SCHEDULE_KIND,
  schema: lazy(() => scheduleSchema().check(z.refine(hasValidTiming))),
  tracksOrigin: true,
  content: (value) => value,
  standsAlone: () => false,
});

/** Each version tells of one task that the schedule with this id made. */
export const OCCURRENCE = new RecordType({
  kind: "occurrence",
  schema: occurrenceSchema,
  believedFrom: "writers",
  goesWithTask: false,
});

export const startsRuns = ({ agent, model, skill }: ScheduleValue): boolean => !!(agent || model || skill);

/** Takes an id, the start of one, or a title. */
export async function resolveSchedule(view: ProjectView, typed: string): Promise<StoredSchedule> {
  const fold = (words: string): string => words.trim().normalize().toLowerCase();
  const wanted = fold(typed);
  const exact = /^\w+$/.test(wanted) && (await SCHEDULE.current(view, wanted));
  if (exact) return exact;
  const matches = (await SCHEDULE.readAll(view)).filter(
    ({ id, value }) => fold(value.title) === wanted || (wanted.length >= 4 && id.startsWith(wanted)),
  );
  if (matches.length > 1)
    fail("AMBIGUOUS_ID", `Several schedules match "${typed}". Use an id: ${matches.map(({ id }) => id).join(", ")}.`);
  const found = matches[0] && (await SCHEDULE.current(view, matches[0].id));
  return found ?? fail("NOT_FOUND", `There is no schedule "${typed}".`, suggest("See them with", "schedules.list"));
}
