import { Columns3, List as ListIcon, Workflow, X } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite } from "../data/projects.ts";
import { params, withParams } from "../data/route.ts";
import { Board } from "../tasks/board.tsx";
import { taskMenu } from "../tasks/commands.tsx";
import { currentFilter, FilterBar } from "../tasks/filters.tsx";
import { useTaskKeys } from "../tasks/focus.ts";
import { List } from "../tasks/list.tsx";
import { openView } from "../tasks/saved-views.tsx";
import { clearSelection, selected, targets } from "../tasks/selection.ts";
import { Waves } from "../tasks/waves.tsx";
import { Button, IconButton, Page, Tabs } from "../ui/parts.tsx";

const BOARD = { name: "", title: "Board", icon: Columns3, View: Board };
const VIEWS = [
  BOARD,
  { name: "list", title: "List", icon: ListIcon, View: List },
  { name: "waves", title: "Waves", icon: Workflow, View: Waves },
];

function SelectionBar(): JSX.Element | null {
  if (selected.value.size === 0 || !canWrite.value) return null;
  return (
    <div class="row floating-bar selection-bar">
      <span role="status">{selected.value.size} selected</span>
      <Button class="small primary" onClick={(at) => taskMenu(targets(), at)}>
        Change…
      </Button>
      <IconButton icon={X} label="Clear the selection" onClick={clearSelection} />
    </div>
  );
}

export default function Tasks(): JSX.Element {
  const view = VIEWS.find(({ name }) => name === params.value.get("view")) ?? BOARD;
  const filter = currentFilter();
  const tabs = VIEWS.map((own) => ({ ...own, href: withParams({ view: own.name }), current: own === view }));
  useTaskKeys();
  return (
    <Page title={openView() ?? "Tasks"} fill actions={<Tabs label="View" tabs={tabs} />}>
      <FilterBar filter={filter} openOnly={view.View === Waves} />
      <view.View filter={filter} />
      <SelectionBar />
    </Page>
  );
}
