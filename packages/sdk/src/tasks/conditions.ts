import { type Assignee, assignedAccount, assignedAi, isClosed, type Status, sameAssignee } from "@openmates/protocol";
import { allMilestones } from "../milestones/record.ts";
import type { Bucket, TaskSummary } from "../model/summary.ts";
import { labelKey, PRIORITIES } from "../model/words.ts";
import type { Span } from "../replica/paged-list.ts";
import type { Selection } from "../replica/task-index.ts";
import { TERMS } from "../replica/term-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { sortable } from "../store/store.ts";
import type { Filter } from "./filter-fields.ts";
import { resolveTask } from "./resolve.ts";
import { hintsFrom } from "./terms.ts";

/** One test of a task. The rest of it only saves the index from opening what cannot pass. */
export interface Condition extends Pick<Selection, "needles" | "among"> {
  where(task: TaskSummary): boolean;
  /** Each match has a term in each of these lists. */
  terms?: Span[][];
  priorities?: number[];
  /** In Unix seconds. */
  due?: [earliest: number, latest: number];
}

const DAY = 86_400;
const DUE_DIGITS = 12;
const LATEST_DUE = 10 ** DUE_DIGITS - 1;

export const nowOf = ({ owner }: ProjectView): number => owner.now?.() ?? Math.floor(Date.now() / 1000);
const localTime = (day: string, time: string): number => Date.parse(`${day}T${time}`) / 1000;

function labelCondition(wanted: string[], unwanted: string[]): Condition {
  const [all, none] = [wanted.map(labelKey), unwanted.map(labelKey)];
  return {
    where({ card }) {
      const own = card.labels?.map(labelKey) ?? [];
      return all.every((label) => own.includes(label)) && !none.some((label) => own.includes(label));
    },
    terms: wanted.map((label) => [TERMS.label(label)]),
  };
}

function assigneeCondition(assignees: Assignee[]): Condition {
  const needles = assignees.flatMap((assignee) => assignedAccount(assignee) ?? assignedAi(assignee) ?? []);
  return {
    where: (task) => assignees.some((assignee) => sameAssignee(task.assignee, assignee)),
    ...(needles.length === assignees.length && { needles, terms: [[...new Set(needles)].map(TERMS.assignee)] }),
  };
}

/** A day is in neither its own before nor its own after. A task that is due on a day is due when it ends here. */
async function dueCondition({ dueBefore, dueAfter }: Filter, now: number): Promise<Condition> {
  const { parseInstant, parseWhen } = await import("./when.ts");
  const ends = new Map<string, number>();
  function endOf(when: number | string): number {
    if (typeof when === "number") return when;
    if (!ends.has(when)) ends.set(when, localTime(when, "23:59:59"));
    return ends.get(when) as number;
  }
  const before = dueBefore === undefined ? Number.POSITIVE_INFINITY : await parseInstant(dueBefore, now);
  const after = dueAfter === undefined ? Number.NEGATIVE_INFINITY : endOf(await parseWhen(dueAfter, now));
  return {
    where: ({ card: { due } }) => due !== undefined && endOf(due) > after && endOf(due) < before,
    // The index has days in UTC.
    due: [after - DAY, before + DAY],
  };
}

async function updatedCondition(view: ProjectView, typed: string | number): Promise<Condition> {
  const since = await (await import("./when.ts")).parsePast(typed, nowOf(view));
  return {
    where: ({ updatedAt }) => updatedAt >= since,
    terms: [[TERMS.updatedSince(since)]],
    among: async (bucket) => (isClosed(bucket as Status) ? view.index.changedSince(bucket, since) : undefined),
  };
}

async function parentCondition(view: ProjectView, typed: string): Promise<Condition> {
  const { id } = await resolveTask(view, typed);
  let subtasks: Promise<TaskSummary[]> | undefined;
  return { where: ({ derived }) => derived.parent === id, among: () => (subtasks ??= view.subtasks(id)) };
}

/** A milestone that has been deleted counts as none. */
async function milestoneCondition(view: ProjectView, typed: string): Promise<Condition> {
  if (labelKey(typed) === "none") {
    const live = new Set((await allMilestones(view)).map(({ id }) => id));
    return { where: ({ card }) => !card.milestone || !live.has(card.milestone) };
  }
  const { id } = (await (await import("../milestones/resolve.ts")).findMilestone(view, typed, nowOf(view))) ?? {};
  // Between cycles, the current one holds nothing.
  if (!id) return { where: () => false, among: async () => [] };
  return { where: ({ card }) => card.milestone === id, needles: [id], terms: [[TERMS.milestone(id)]] };
}

export async function conditionsOf(view: ProjectView, filter: Filter): Promise<Condition[]> {
  const { labels = [], notLabels = [], priority, assign, createdBy, autoClaim, parent, updatedSince } = filter;
  const conditions: Condition[] = [];
  const people = () => import("./filter-people.ts");
  if (parent !== undefined) conditions.push(await parentCondition(view, parent));
  if (updatedSince !== undefined) conditions.push(await updatedCondition(view, updatedSince));
  if (filter.milestone !== undefined) conditions.push(await milestoneCondition(view, filter.milestone));
  if (assign?.length) conditions.push(assigneeCondition(await (await people()).assigneesNamed(view, assign)));
  if (createdBy?.length) conditions.push({ where: await (await people()).createdByAny(view, createdBy) });
  if (priority) conditions.push({ where: ({ card }) => priority.includes(card.priority ?? 0), priorities: priority });
  if (filter.dueBefore !== undefined || filter.dueAfter !== undefined)
    conditions.push(await dueCondition(filter, nowOf(view)));
  if (autoClaim !== undefined) conditions.push({ where: ({ card }) => !!card.autoClaim === autoClaim });
  if (labels.length + notLabels.length > 0) conditions.push(labelCondition(labels, notLabels));
  return conditions;
}

/** List order is by priority and then by due date, so those two filters are stretches of it. */
function spansOf(conditions: Condition[]): Selection["spans"] {
  const dues = conditions.flatMap(({ due }) => (due ? [due] : []));
  const allowed = [...PRIORITIES.keys()].filter((level) =>
    conditions.every(({ priorities }) => priorities?.includes(level) ?? true),
  );
  if (dues.length === 0 && allowed.length === PRIORITIES.length) return undefined;
  const key = (time: number): string => sortable(Math.min(Math.max(0, time), LATEST_DUE), DUE_DIGITS);
  const from = dues.length > 0 ? key(Math.max(...dues.map(([earliest]) => earliest))) : "";
  const to = dues.length > 0 ? key(Math.min(...dues.map(([, latest]) => latest))) : "";
  return allowed.map((level) => [`${4 - level}${from}`, `${4 - level}${to}\uffff`]);
}

export async function selectionOf(view: ProjectView, buckets: Bucket[], conditions: Condition[]): Promise<Selection> {
  if (conditions.length === 0) return { buckets };
  const hints = [
    await hintsFrom(
      view,
      conditions.flatMap(({ terms }) => terms ?? []),
    ),
    ...conditions,
  ];
  return {
    buckets,
    where: (task) => conditions.every(({ where }) => where(task)),
    spans: spansOf(conditions),
    needles: hints.find(({ needles }) => needles)?.needles,
    among: hints.find(({ among }) => among)?.among,
  };
}
