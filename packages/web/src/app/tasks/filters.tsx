import { CircleDashed, SignalHigh, Tag, UserRound, X } from "lucide-preact";
import type { JSX } from "preact";
import { call } from "../data/query.ts";
import { Button } from "../ui/parts.tsx";
import { FilterButton, SearchBox } from "../ui/toolbar.tsx";
import { PRIORITY_NAMES, STATUS_NAMES } from "../ui/vocabulary.ts";
import { clearFilters, type Filter, isFiltered, toggle } from "./filter-params.ts";
import { choosePerson, MoreFilters, usePeopleNames } from "./more-filters.tsx";
import { pickLabel, pickPriority, pickStatus } from "./pickers.tsx";
import { ViewControls } from "./saved-views.tsx";

export { clearFilters, currentFilter, type Filter, isFiltered } from "./filter-params.ts";

/** The first search after many changes indexes them, which is better done before the first key than after it. */
function warmSearch(): void {
  call("tasks.search", { text: "a", limit: 1 }).catch(() => {});
}

/** @param props.openOnly - For waves, which hold every open task and are not searched. */
export function FilterBar({ filter, openOnly }: { filter: Filter; openOnly?: boolean }): JSX.Element {
  const { status, priority, labels = [], assign } = filter;
  const assignees = usePeopleNames(assign);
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
      <FilterButton icon={UserRound} name="Assignee" chosen={assignees} choose={(at) => choosePerson(at, "assign")} />
      <FilterButton
        icon={Tag}
        name="Label"
        chosen={labels}
        choose={async (at) => toggle("labels", await pickLabel(at, labels, { create: false }))}
      />
      <MoreFilters filter={filter} />
      {isFiltered(filter) && (
        <Button class="small ghost" icon={X} onClick={clearFilters}>
          Clear
        </Button>
      )}
      <ViewControls filter={filter} />
    </div>
  );
}
