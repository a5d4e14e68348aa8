import { toHex } from "@openmates/crypto";
import { fail, LAST_SECOND, LIMITS, lazy, STATUSES, type Status, suggest } from "@openmates/protocol";
import * as z from "zod/mini";
import { labelKey } from "../model/words.ts";
import type { Author } from "../people/authors.ts";
import { projectHash } from "../project/project.ts";
import { RecordType } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import { SORT_KEYS, type SortKey } from "./filter-fields.ts";

/** A view's filters, as `tasks.list` takes them. */
export interface ViewFilter {
  /** Only these statuses. */
  status?: Status[];
  /** With all of these labels. */
  labels?: string[];
  /** With none of these labels. */
  notLabels?: string[];
  /** Only these priorities, from 0 to 4. */
  priority?: number[];
  /** Assigned to any of these. `me` is whoever looks. */
  assign?: string[];
  /** Created by any of these. `me` is whoever looks. */
  createdBy?: string[];
  /** In this milestone, or `none`. */
  milestone?: string;
  /** Due before this. Words such as `friday` are read anew each time. */
  dueBefore?: string | number;
  /** Due after this. */
  dueAfter?: string | number;
  /** Edited since this. */
  updatedSince?: string | number;
  /** Subtasks of this task. */
  parent?: string;
  /** Offered to any free runner, or not. */
  autoClaim?: boolean;
  /** Done and cancelled tasks too. */
  all?: boolean;
  /** Words that a task must hold. */
  search?: string;
  /** The order. */
  sort?: SortKey;
  /** The order turned round. */
  reverse?: boolean;
}

export interface StoredView {
  name: string;
  filter: ViewFilter;
}

export const VIEW_NAME_CHARACTERS = 100;
const MOST_NAMED = 20;

export const viewSchema = lazy(() => {
  const text = z.string().check(z.maxLength(2 * LIMITS.titleCharacters));
  const list = <Item extends z.ZodMiniType>(item: Item) => z.array(item).check(z.maxLength(LIMITS.labels));
  const when = z.union([text, z.int().check(z.lte(LAST_SECOND))]);
  const filter = z.object({
    status: list(z.enum(STATUSES)),
    labels: list(text),
    notLabels: list(text),
    priority: list(z.int().check(z.gte(0), z.lte(4))),
    assign: list(text),
    createdBy: list(text),
    milestone: text,
    dueBefore: when,
    dueAfter: when,
    updatedSince: when,
    parent: text,
    autoClaim: z.boolean(),
    all: z.boolean(),
    search: text,
    sort: z.enum(SORT_KEYS),
    reverse: z.boolean(),
  });
  const name = z.string().check(z.minLength(1), z.maxLength(2 * VIEW_NAME_CHARACTERS));
  return z.object({ name, filter: z.partial(filter) });
});

/** Saved filters. Members, the milestone and the parent are kept by their ids, so that a rename changes nothing. */
export const VIEW = new RecordType<StoredView>({
  kind: "view",
  schema: viewSchema,
  believedFrom: "writers",
  goesWithTask: false,
});

/** It follows from the name, so that two who save one name while offline do not make two views. */
export async function viewId(view: ProjectView, name: string): Promise<string> {
  return toHex((await projectHash(view, "view", labelKey(name))).subarray(0, 16));
}

export async function findView(view: ProjectView, name: string): Promise<StoredView | undefined> {
  return (await VIEW.read(view, await viewId(view, name)))?.value;
}

/** By name. One that is filed under another name's id could be neither used nor deleted, so it does not count. */
export async function allViews(view: ProjectView): Promise<(StoredView & { id: string })[]> {
  const views: (StoredView & { id: string })[] = [];
  for (const { id, value } of await VIEW.readAll(view))
    if (id === (await viewId(view, value.name))) views.push({ ...value, id });
  return views.sort((a, b) => (labelKey(a.name) < labelKey(b.name) ? -1 : 1));
}

/** Whoever last saved the view, since they typed its name. */
export async function viewAuthors(view: ProjectView, name: string): Promise<Author[] | undefined> {
  const saved = await VIEW.read(view, await viewId(view, name));
  return (
    saved && [{ account: saved.account, device: await view.signerOf(saved.seq), ai: null, thread: null, origin: null }]
  );
}

export async function requireView(view: ProjectView, name: string): Promise<StoredView> {
  const found = await findView(view, name);
  if (found) return found;
  const names = (await allViews(view)).slice(0, MOST_NAMED).map((other) => JSON.stringify(other.name));
  const message = `There is no view named "${name}".`;
  return names.length > 0
    ? fail("NOT_FOUND", `${message} Use one of: ${names.join(", ")}.`, { field: "view" })
    : fail("NOT_FOUND", message, suggest("To save one", "views.save", { name }));
}
