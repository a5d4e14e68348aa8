import { ACTIVE_AIS, fail, field, hookSchema, LIMITS, lazy, type ProjectView } from "@openmates/sdk";
import * as z from "zod/mini";
import { MOST_DESCRIPTION } from "../operations/schedules.ts";
import { nextTime } from "../time/cron.ts";
import { CRON_PATTERN } from "../time/wording.ts";
import { currentVersion, recordIds, type SharedKind, type Version } from "../trust/shared-records.ts";
import { NAME_PATTERN } from "./run-schema.ts";

/** Each version of a schedule's `occurrence` record tells of one task that it made. */
export const OCCURRENCE = "occurrence";
export const ID_LENGTH = 10;

const text = (most: number) => z.string().check(z.maxLength(2 * most));
const name = () => z.optional(z.string().check(z.regex(NAME_PATTERN)));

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

export const occurrenceSchema = lazy(() =>
  z.object({
    task: field.uuid(),
    trigger: z.enum(["time", "manual", "webhook"]),
    time: field.time(),
    /** The last of the schedule's own times that has had its task. */
    through: field.time(),
  }),
);

export type ScheduleValue = z.output<ReturnType<typeof scheduleSchema>>;
export type OccurrenceValue = z.output<ReturnType<typeof occurrenceSchema>>;
export type StoredSchedule = Version<ScheduleValue> & { id: string };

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

export const SCHEDULE: SharedKind<ScheduleValue> = {
  kind: "schedule",
  parse(content) {
    const value = scheduleSchema().safeParse(content).data;
    return value && hasValidTiming(value) ? value : undefined;
  },
  content: (value) => value,
  standsAlone: () => false,
};

export const startsRuns = ({ agent, model, skill }: ScheduleValue): boolean => !!(agent || model || skill);

export async function readSchedule(view: ProjectView, id: string): Promise<StoredSchedule | undefined> {
  const version = await currentVersion(view, SCHEDULE, id);
  return version && { ...version, id };
}

async function readSchedules(view: ProjectView): Promise<StoredSchedule[]> {
  const schedules: StoredSchedule[] = [];
  for (const id of await recordIds(view, SCHEDULE.kind))
    schedules.push(...[(await readSchedule(view, id)) ?? []].flat());
  return schedules;
}

/** Takes an id, the start of one, or a title. */
export async function resolveSchedule(view: ProjectView, typed: string): Promise<StoredSchedule> {
  const fold = (words: string): string => words.trim().normalize().toLowerCase();
  const wanted = fold(typed);
  const exact = /^\w+$/.test(wanted) && (await readSchedule(view, wanted));
  if (exact) return exact;
  const matches = (await readSchedules(view)).filter(
    ({ id, value }) => fold(value.title) === wanted || (wanted.length >= 4 && id.startsWith(wanted)),
  );
  if (matches.length > 1)
    fail("AMBIGUOUS_ID", `Several schedules match "${typed}". Use an id: ${matches.map(({ id }) => id).join(", ")}.`);
  return matches[0] ?? fail("NOT_FOUND", `There is no schedule "${typed}". See them with: openmates schedules list`);
}
