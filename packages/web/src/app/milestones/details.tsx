import { isClosed, STATUSES, type Status } from "@openmates/protocol/vocabulary";
import { Pencil, Plus, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { Related } from "../task/related.tsx";
import { newTask } from "../tasks/create.tsx";
import { dotted } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Holder } from "../ui/marks.tsx";
import { Button, IconButton, More, Page, Problem, Section } from "../ui/parts.tsx";
import { closeMilestone, deleteMilestone, editMilestone } from "./actions.tsx";
import { BurnUp } from "./burn-up.tsx";
import { datesOf, ProgressBar, progressText, State } from "./progress.tsx";

const FIRST_TASKS = 50;
const OPEN = STATUSES.filter((status) => !isClosed(status));

function Tasks({
  title,
  milestone,
  status,
  count,
}: {
  title: string;
  milestone: string;
  status: Status[];
  count: number;
}): JSX.Element | null {
  const [limit, setLimit] = useState(FIRST_TASKS);
  const { data } = useQuery("tasks.list", count > 0 ? { milestone, status, limit } : null, { keep: true });
  if (!data) return null;
  return (
    <Section title={title} count={count}>
      <div>
        {data.tasks.map((task) => (
          <Related key={task.task_id} task={task}>
            {task.estimate !== null && (
              <span class="chip" title="Estimate">
                {task.estimate}
              </span>
            )}
            <Holder task={task} />
          </Related>
        ))}
      </div>
      <More when={!data.complete} onClick={() => setLimit(limit * 3)} />
    </Section>
  );
}

export function MilestonePage({ id }: { id: string }): JSX.Element {
  const { data: milestone, error } = useQuery("milestones.show", { milestone: id }, { lazy: true });
  const above = <a href={pathTo("milestones")}>Milestones</a>;
  if (!milestone) {
    return (
      <Page title="Milestone" above={above}>
        <Problem error={error} />
      </Page>
    );
  }
  const { milestone_id: own, name, description, state, progress } = milestone;
  const actions = canWrite.value && (
    <>
      {state !== "closed" && (
        <IconButton icon={Plus} label="Add a task" onClick={() => newTask({ milestone: { id: own, name } })} />
      )}
      <IconButton icon={Pencil} label="Edit" onClick={() => editMilestone(milestone)} />
      <IconButton icon={Trash2} label="Delete" onClick={() => deleteMilestone(milestone)} />
      {state === "closed" ? (
        <Button onClick={() => act("milestones.reopen", { milestone: own })}>Reopen</Button>
      ) : (
        <Button onClick={() => closeMilestone(milestone)}>Close…</Button>
      )}
    </>
  );
  const unestimated = progress.scope.estimate > 0 && progress.unestimated;
  return (
    <Page title={name} above={above} actions={actions}>
      <Problem error={error} />
      <div class="row wrap">
        <State milestone={milestone} />
        <span class="muted grow">
          {dotted(datesOf(milestone), progressText(milestone), unestimated && `${unestimated} open with no estimate`)}
        </span>
        <ProgressBar milestone={milestone} />
        <a href={pathTo(`tasks?milestone=${own}`)}>Open on the board</a>
      </div>
      {description && <Markdown text={description} />}
      <BurnUp milestone={milestone} />
      <Tasks title="Open" milestone={own} status={OPEN} count={progress.open.tasks} />
      <Tasks title="Done" milestone={own} status={["done"]} count={progress.done.tasks} />
    </Page>
  );
}
