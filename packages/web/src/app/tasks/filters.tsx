import { CircleDashed, SignalHigh, Tag, UserRound, X } from "lucide-preact";
import type { JSX } from "preact";
import { call } from "../data/query.ts";
import { params, setParams } from "../data/route.ts";
import { Button } from "../ui/parts.tsx";
import { FilterButton, SearchBox } from "../ui/toolbar.tsx";
import { PRIORITY_NAMES, STATUS_NAMES, STATUS_ORDER } from "../ui/vocabulary.ts";
import { pickAssignee, pickLabel, pickPriority, pickStatus, useAssignees } from "./pickers.tsx";

export interface Filter {
  search?: string;
  status?: typeof STATUS_ORDER;
  priority?: number[];
  labels?: string[];
  assign?: string;
}

const unlessEmpty = <Value,>(values: Value[]): Value[] | undefined => (values.length > 0 ? values : undefined);

/** The address's filters, as the operations take them. */
export function currentFilter(): Filter {
  const given = params.value;
  const text = given.get("q") ?? "";
  return {
    search: /[^\s"]/.test(text) ? text.trim() : undefined,
    status: unlessEmpty(STATUS_ORDER.filter((status) => given.getAll("status").includes(status))),
    priority: unlessEmpty(given.getAll("priority").map(Number)),
    labels: unlessEmpty(given.getAll("label")),
    assign: given.get("assign") ?? undefined,
  };
}

export const isFiltered = (filter: Filter): boolean => Object.values(filter).some(Boolean);
export const clearFilters = (): void => setParams({ q: "", status: "", priority: "", label: "", assign: "" });

function toggle(name: string, value: string | number | undefined): void {
  if (value === undefined) return;
  const values = new Set(params.value.getAll(name));
  if (!values.delete(String(value))) values.add(String(value));
  setParams({ [name]: [...values] });
}

/** The first search after many changes indexes them, which is better done before the first key than after it. */
function warmSearch(): void {
  call("tasks.search", { text: "a", limit: 1 }).catch(() => {});
}

/** @param props.openOnly - For waves, which hold every open task and are not searched. */
export function FilterBar({ filter, openOnly }: { filter: Filter; openOnly?: boolean }): JSX.Element {
  const { status, priority, labels = [], assign } = filter;
  const assignee = useAssignees().find((person) => person.assign === assign);
  const assignees = assign ? [assignee?.name ?? assign] : [];
  async function chooseAssignee(anchor: Element): Promise<void> {
    const chosen = await pickAssignee(anchor, assignee?.name);
    if (chosen) setParams({ assign: chosen.assign === assign ? "" : chosen.assign });
  }
  return (
    <div class="row toolbar">
      {!openOnly && <SearchBox label="Search tasks" onFocus={warmSearch} />}
      {!openOnly && (
        <FilterButton
          icon={CircleDashed}
          name="Status"
          chosen={status?.map((own) => STATUS_NAMES[own])}
          choose={async (at) => toggle("status", await pickStatus(at, status))}
        />
      )}
      <FilterButton
        icon={SignalHigh}
        name="Priority"
        chosen={priority?.map((own) => PRIORITY_NAMES[own])}
        choose={async (at) => toggle("priority", await pickPriority(at, priority))}
      />
      <FilterButton icon={UserRound} name="Assignee" chosen={assignees} choose={chooseAssignee} />
      <FilterButton
        icon={Tag}
        name="Label"
        chosen={labels}
        choose={async (at) => toggle("label", await pickLabel(at, labels, { create: false }))}
      />
      {isFiltered(filter) && (
        <Button class="small ghost" icon={X} onClick={clearFilters}>
          Clear
        </Button>
      )}
    </div>
  );
}
