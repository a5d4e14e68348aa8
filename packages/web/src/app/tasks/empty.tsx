import { SearchX, SquareKanban } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { isTouch } from "../phone/screen.ts";
import { Command } from "../ui/message.tsx";
import { Button, Empty } from "../ui/parts.tsx";
import { newTask } from "./create.tsx";
import { clearFilters, type Filter, isFiltered } from "./filters.tsx";

const CYCLE_STATES: Record<string, string> = { current: "current", next: "upcoming" };

export function FirstTask({ title = "Start with a task" }: { title?: string }): JSX.Element {
  if (!canWrite.value) return <Empty icon={SquareKanban} title="No tasks yet" />;
  const action = (
    <Button class="primary" onClick={() => newTask()}>
      Create a task
    </Button>
  );
  return (
    <Empty icon={SquareKanban} title={title} action={action}>
      {isTouch.value ? (
        "Write one"
      ) : (
        <>
          Press <kbd>C</kbd> to write one
        </>
      )}
      , or bring your work from Linear, Jira or GitHub with <Command name="tasks.import" input={{ path: null }} />.
    </Empty>
  );
}

export function NoTasks({ filter }: { filter: Filter }): JSX.Element {
  const cycle = CYCLE_STATES[filter.milestone ?? ""];
  const { data } = useQuery("milestones.list", cycle ? {} : null, { lazy: true });
  const lacksCycle = data?.milestones.every(({ state }) => state !== cycle);
  if (!isFiltered(filter)) return <FirstTask title="No open tasks" />;
  return (
    <Empty icon={SearchX} title="No tasks match" action={<Button onClick={clearFilters}>Clear the filters</Button>}>
      {lacksCycle
        ? `There is no ${filter.milestone} cycle.`
        : "Search looks in titles, descriptions, labels and comments."}
    </Empty>
  );
}
