import type { Head } from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";

/** When a person did something: the newest entry that they had, the start of its hash, and their clock. */
export interface Moment {
  seq: number;
  hash: string;
  time: number;
}

/** What one person has done about one task. It is theirs alone, and never enters the project's log. */
export interface Marks {
  read?: Moment;
  snoozed?: Moment & { until: number };
  follows?: Moment & { on: boolean };
}

/** Stands for a task in the mark that `inbox read --all` leaves. */
export const EVERY_TASK = "all";

export const marksName = (project: string, task: string): string => `marks/${project}/${task}`;
/** The marks that the account's log has yet to be given, by project and task. */
export const UNSHARED = "marks-unshared/";
/** The snoozes that may still owe a reminder, by project and task. */
export const SNOOZED = "marks-snoozed/";

export const snoozeRows = (place: string, { snoozed }: Marks): [string, string][] =>
  snoozed ? [[SNOOZED + place, String(snoozed.until)]] : [];

/** Being named, given the task or asked for a review ends a snooze. */
export const endsSnooze = (kind: string): boolean => ["mention", "assigned", "asked"].includes(kind);

/** Only a reading at or after a snooze's end settles it. */
export const isReminderOwed = ({ snoozed, read }: Marks): boolean => !!snoozed && (read?.time ?? 0) < snoozed.until;

export const momentAt = ({ seq, hash }: Head, time: number): Moment => ({ seq, hash: hash.slice(0, 8), time });

/** Each part is the later of the two, by the log first, so that devices agree in whatever order they hear. */
export function mergeMarks(one: Marks, other: Marks): Marks {
  const merged: Record<string, Moment> = { ...one };
  for (const [part, moment] of Object.entries(other) as [string, Moment][]) {
    const known = merged[part];
    if (!known || (moment.seq - known.seq || moment.time - known.time) >= 0) merged[part] = moment;
  }
  return merged;
}

/** A task's marks, less any from a branch that a repair gave up, whose numbers would hide later news. */
export async function marksOf(view: ProjectView, task: string): Promise<Marks> {
  const marks = (await view.deviceData.get<Marks>(marksName(view.project, task))) ?? {};
  for (const [part, { seq, hash }] of Object.entries(marks) as [keyof Marks, Moment][]) {
    if ((await view.log.hashAt(seq))?.startsWith(hash) !== false) continue;
    if (part === "follows" && marks.follows) marks.follows.seq = 0;
    else delete marks[part];
  }
  return marks;
}

/** Stores marks on this device. `shareMarks` then takes them to the others. */
export function setMarks(project: Project, tasks: string[], marks: Marks): Promise<void> {
  return project.local.write(async (view) => {
    const data = view.deviceData;
    for (const task of tasks) await data.set(marksName(project.id, task), { ...(await marksOf(view, task)), ...marks });
    const [places, stamp] = [tasks.map((task) => `${project.id}/${task}`), JSON.stringify(Object.values(marks))];
    await data.setClear(places.flatMap((place) => [[UNSHARED + place, stamp], ...snoozeRows(place, marks)]));
  });
}
