import { SearchX, SquareKanban } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite } from "../data/projects.ts";
import { Button, Empty } from "../ui/parts.tsx";
import { newTask } from "./create.tsx";
import { clearFilters, type Filter, isFiltered } from "./filters.tsx";

export function NoTasks({ filter }: { filter: Filter }): JSX.Element {
  if (isFiltered(filter)) {
    return (
      <Empty icon={SearchX} title="No tasks match" action={<Button onClick={clearFilters}>Clear the filters</Button>}>
        Search looks in titles, descriptions, labels and comments.
      </Empty>
    );
  }
  const action = canWrite.value && (
    <Button class="primary" onClick={() => newTask()}>
      Create a task
    </Button>
  );
  return (
    <Empty icon={SquareKanban} title="No open tasks" action={action}>
      Press <kbd>C</kbd> to write one, or bring your work from Linear, Jira or GitHub with{" "}
      <code>openmates tasks import</code>.
    </Empty>
  );
}
