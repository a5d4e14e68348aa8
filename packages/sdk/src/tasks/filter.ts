import { type Assignee, assignedAccount, assignedAi, isClosed, STATUSES, type Status } from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import { type Bucket, bucketsOf } from "../model/summary.ts";
import type { Project } from "../project/project.ts";
import type { Selection } from "../replica/task-index.ts";
import type { ProjectView } from "../replica/view.ts";
import type { Filter, SortKey } from "./filter-fields.ts";

export { type Filter, filterFields, readyFields } from "./filter-fields.ts";

/** The tasks that a filter asks for, with the order of the view that it names. */
export interface Filtered extends Selection {
  /** The statuses, if it or its view names any. */
  statuses?: Status[];
  all?: boolean;
  sort?: SortKey;
  reverse?: boolean;
}

/** Filters that are given beside a view narrow it. */
export async function selectionFor(view: ProjectView, filter: Filter): Promise<Filtered> {
  const name = filter.view;
  const saved = name === undefined ? {} : (await (await import("./view-record.ts")).requireView(view, name)).filter;
  const all = filter.all || saved.all;
  const statuses = filter.status?.filter((status) => saved.status?.includes(status) ?? true) ?? saved.status;
  const buckets = (statuses ?? STATUSES.filter((status) => all || !isClosed(status))).flatMap(bucketsOf);
  // The statuses alone need no test of any task.
  const narrows = Object.entries(filter).some(
    ([key, value]) => value !== undefined && key !== "status" && key !== "all",
  );
  if (!narrows) return { buckets, statuses, all };
  const { conditionsOf, selectionOf } = await import("./conditions.ts");
  const conditions = [...(await conditionsOf(view, saved)), ...(await conditionsOf(view, filter))];
  if (saved.search) {
    const hits = await (await import("./search.ts")).hitsFor(view, saved.search);
    conditions.push({ where: ({ number }) => hits.has(number) });
  }
  return { ...(await selectionOf(view, buckets, conditions)), statuses, all, sort: saved.sort, reverse: saved.reverse };
}

/** Saves the indexes that a filter reads. A read cannot, and would work them out again each time. */
export async function prepareFilter(project: Project, filter: Filter): Promise<void> {
  const { view, createdBy, labels, assign, milestone, updatedSince } = filter;
  if ((view ?? labels ?? assign ?? milestone ?? updatedSince) !== undefined)
    await (await import("./terms.ts")).keepTerms(project);
  if (view !== undefined || createdBy)
    await (await import("./filter-indexes.ts")).keepIndexes(project, view, !!createdBy);
}

/** The tasks that can start at `now`, best first. The `todo` bucket holds those that no other task holds up. */
export async function readySelection(view: ProjectView, filter: Filter, now: number): Promise<Selection> {
  const { where, buckets, ...hints } = await selectionFor(view, filter);
  return {
    ...hints,
    buckets: buckets.filter((bucket) => bucket === "todo"),
    where: (task) => (task.card.startAt ?? now) <= now && (!where || where(task)),
  };
}

/** Whether work with this assignee is free, or already the caller's. */
export function isOpenTo(assignee: Assignee, account: string, caller: Caller | undefined, asAssignee = false): boolean {
  const ai = assignedAi(assignee);
  if (!caller && asAssignee) return ai !== undefined;
  if (ai) return ai === caller?.ai;
  return !assignee || (assignedAccount(assignee) === account && !caller?.certain && !asAssignee);
}

export async function countOn(view: ProjectView, buckets: Bucket[]): Promise<number> {
  let total = 0;
  for (const bucket of new Set(buckets)) total += await view.index.count(bucket);
  return total;
}
