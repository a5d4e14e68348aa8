import { UserRoundCheck } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../data/query.ts";
import { Named } from "../ui/entry.tsx";
import { PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { Content, Empty, More, Page, Problem, Section } from "../ui/parts.tsx";
import { dueOf, type Item, nameOf, taskPath } from "../ui/vocabulary.ts";

const FIRST_TASKS = 50;

function Row({ task }: { task: Item }): JSX.Element {
  const due = dueOf(task);
  return (
    <li class="entry">
      <StatusIcon status={task.status} named />
      <a class="grow" href={taskPath(task, task.project_id)}>
        <Named id={nameOf(task)} title={task.title} />
        <span class="muted clip">{task.project}</span>
      </a>
      {due && <span class={due.late ? "late" : "muted"}>{due.text}</span>}
      <PriorityIcon priority={task.priority} named />
    </li>
  );
}

export default function MyTasks(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_TASKS);
  const input = { project: undefined, allProjects: true, assign: "me", limit, total: true };
  const { data, error } = useQuery("tasks.list", input, { keep: true });
  return (
    <Page title="My tasks" above="" fill>
      <Content>
        <Problem error={error} />
        {data?.total === 0 && (
          <Empty icon={UserRoundCheck} title="Nothing is assigned to you">
            Your open tasks from all projects appear here, the most pressing first.
          </Empty>
        )}
        {!!data?.total && (
          <Section title="Open, in all projects" count={data.total}>
            <ul class="rows">
              {data.tasks.map((task) => (
                <Row key={`${task.project_id} ${task.task_id}`} task={task} />
              ))}
            </ul>
          </Section>
        )}
        <More when={(data?.total ?? 0) > limit} onClick={() => setLimit(limit * 3)} />
      </Content>
    </Page>
  );
}
