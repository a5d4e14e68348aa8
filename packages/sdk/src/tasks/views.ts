import { assignedAccount, fail } from "@openmates/protocol";
import { readMilestone } from "../milestones/record.ts";
import { resolveMilestone } from "../milestones/resolve.ts";
import { labelKey } from "../model/words.ts";
import { meansSelf, memberName } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { conditionsOf, nowOf } from "./conditions.ts";
import { personNamed } from "./filter-people.ts";
import { nameOf, resolveTask } from "./resolve.ts";
import { checkedTerms } from "./search.ts";
import {
  allViews,
  findView,
  requireView,
  type StoredView,
  VIEW,
  type ViewFilter,
  viewId,
  viewSchema,
} from "./view-record.ts";

/** Filters that a project keeps under a name. */
export interface SavedView {
  /** Its name. */
  name: string;
  /** Its filters, with members, the milestone and the parent by their ids. */
  filter: ViewFilter;
  /** The same, with today's names in place of those ids. */
  named: ViewFilter;
}

/** A view that was just saved. */
export interface ViewSaved extends SavedView {
  /** The view of that name which it replaced, if there was one. */
  replaced: SavedView | null;
}

/** A project's views. */
export interface ViewList {
  /** By name. */
  views: SavedView[];
}

async function withPeople(filter: ViewFilter, change: (person: string) => Promise<string>): Promise<ViewFilter> {
  const changed = { ...filter };
  for (const field of ["assign", "createdBy"] as const) {
    const people: string[] = [];
    for (const person of filter[field] ?? []) people.push(await change(person));
    if (people.length > 0) changed[field] = people;
  }
  return changed;
}

/** Puts ids in place of names. `me`, dates and the current cycle stay as they were typed. */
async function pinned(view: ProjectView, typed: ViewFilter): Promise<ViewFilter> {
  // Whatever the list would refuse is refused now, except a cycle that is yet to be planned.
  const { milestone, ...others } = typed;
  await conditionsOf(view, others);
  if (typed.search !== undefined) checkedTerms(typed.search);
  const filter = await withPeople(typed, async (person) =>
    meansSelf(person) ? "me" : (assignedAccount(await personNamed(view, person)) ?? person),
  );
  if (milestone !== undefined && !["none", "current", "next"].includes(labelKey(milestone)))
    filter.milestone = (await resolveMilestone(view, milestone, nowOf(view))).id;
  if (typed.parent !== undefined) filter.parent = (await resolveTask(view, typed.parent)).id;
  return filter;
}

async function presentView(view: ProjectView, { name, filter }: StoredView): Promise<SavedView> {
  const named = await withPeople(filter, async (person) =>
    (await view.memberState(person)) ? memberName(view, person) : person,
  );
  const milestone = filter.milestone && (await readMilestone(view, filter.milestone));
  if (milestone) named.milestone = milestone.value.name;
  const parent = filter.parent && (await view.task(filter.parent));
  if (parent) named.parent = nameOf(view, parent);
  return { name, filter, named };
}

export function saveView(project: Project, name: string, typed: ViewFilter): Promise<ViewSaved> {
  if (Object.values(typed).every((value) => value === undefined))
    fail("USAGE", "Nothing to save. Give a filter, such as a label or an assignee.");
  let replaced: SavedView | null = null;
  return project.write({
    async plan(view) {
      const value =
        viewSchema().safeParse({ name, filter: await pinned(view, typed) }).data ??
        fail("LIMIT_EXCEEDED", "A view's filter can have at most 100 values, of 2,000 characters each.");
      const old = await findView(view, name);
      replaced = old ? await presentView(view, old) : null;
      return JSON.stringify(old) === JSON.stringify(value) ? [] : [VIEW.put(await viewId(view, name), value)];
    },
    result: async (view) => ({ ...(await presentView(view, await requireView(view, name))), replaced }),
  });
}

export function deleteView(project: Project, name: string): Promise<SavedView> {
  let deleted: SavedView;
  return project.write({
    async plan(view) {
      deleted = await presentView(view, await requireView(view, name));
      return VIEW.erase(view, await viewId(view, name));
    },
    result: async () => deleted,
  });
}

export async function listViews(view: ProjectView): Promise<ViewList> {
  const views: SavedView[] = [];
  for (const stored of await allViews(view)) views.push(await presentView(view, stored));
  return { views };
}
