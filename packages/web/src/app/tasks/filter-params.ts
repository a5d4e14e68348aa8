import type { OutputOf } from "../data/connection.ts";
import { params, setParams } from "../data/route.ts";
import { STATUS_ORDER } from "../ui/vocabulary.ts";

export type SavedView = OutputOf<"views.delete">;
type ViewFilter = SavedView["filter"];
export type Filter = Omit<ViewFilter, "sort" | "reverse">;

/** What each filter is called in the address. */
export const PARAMS = {
  search: "q",
  status: "status",
  priority: "priority",
  labels: "label",
  notLabels: "not-label",
  assign: "assign",
  createdBy: "created-by",
  milestone: "milestone",
  dueBefore: "due-before",
  dueAfter: "due-after",
  updatedSince: "updated-since",
  parent: "parent",
  autoClaim: "auto-claim",
  all: "all",
} satisfies Record<keyof Filter, string>;

const unlessEmpty = <Value>(values: Value[]): Value[] | undefined => (values.length > 0 ? values : undefined);

/** The address's filters, as the operations take them. */
export function currentFilter(): Filter {
  const given = params.value;
  const one = (field: keyof Filter): string | undefined => given.get(PARAMS[field]) || undefined;
  const many = (field: keyof Filter): string[] | undefined => unlessEmpty(given.getAll(PARAMS[field]));
  const text = one("search") ?? "";
  return {
    search: /[^\s"]/.test(text) ? text.trim() : undefined,
    status: unlessEmpty(STATUS_ORDER.filter((status) => many("status")?.includes(status))),
    priority: many("priority")?.map(Number),
    labels: many("labels"),
    notLabels: many("notLabels"),
    assign: many("assign"),
    createdBy: many("createdBy"),
    milestone: one("milestone"),
    dueBefore: one("dueBefore"),
    dueAfter: one("dueAfter"),
    updatedSince: one("updatedSince"),
    parent: one("parent"),
    autoClaim: one("autoClaim") === undefined ? undefined : one("autoClaim") === "true",
    all: one("all") === "true" || undefined,
  };
}

/** The query of a list that shows a view. Its filters stand there one by one, so that each can be changed. */
export function queryOf({ name, filter }: SavedView): string {
  const query = new URLSearchParams({ view: "list", saved: name });
  for (const [field, param] of Object.entries({ ...PARAMS, sort: "sort" }))
    for (const value of [filter[field as keyof ViewFilter] ?? []].flat()) query.append(param, String(value));
  if (filter.reverse) query.set("reverse", "1");
  return query.toString();
}

export const isFiltered = (filter: Filter): boolean => Object.values(filter).some((value) => value !== undefined);

export function clearFilters(): void {
  setParams(Object.fromEntries([...Object.values(PARAMS), "saved"].map((param) => [param, ""])));
}

export function toggle(field: keyof Filter, value: string | number | undefined): void {
  if (value === undefined) return;
  const values = new Set(params.value.getAll(PARAMS[field]));
  if (!values.delete(String(value))) values.add(String(value));
  setParams({ [PARAMS[field]]: [...values] });
}
