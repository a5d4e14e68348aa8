import { Split as SplitIcon } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OutputOf } from "../data/connection.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { params } from "../data/route.ts";
import { Input, useSubmit } from "../ui/form.tsx";
import { counted, dotted, unhidden } from "../ui/format.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { Button, Empty, Problem, Section } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";

type Plan = OutputOf<"tasks.split">["plan"];
type Split = OutputOf<"splits.list">["splits"][number];

function Planner({ task = "" }: { task?: string }): JSX.Element {
  const [id, setId] = useState(task);
  const [proposal, setProposal] = useState<{ id: string; plan: Plan }>();
  const [handlers, busy] = useSubmit(async () => {
    const answer = await act("tasks.split", { id, dryRun: true });
    setProposal(answer && { id, plan: answer.plan });
  });
  return (
    <Section title="Split a task">
      <form class="inline-form" {...handlers}>
        <Input
          label="Task"
          required
          value={id}
          placeholder="TASK-12"
          onInput={({ currentTarget }) => setId(currentTarget.value)}
        />
        <button type="submit" class="button" aria-busy={busy}>
          {busy ? "Planning…" : "Propose subtasks"}
        </button>
      </form>
      {proposal && (
        <>
          <ol class="rows">
            {proposal.plan.map(({ title, description, criteria = [], after, skill }, index) => (
              <li key={index} class="entry">
                <span class="muted">{index + 1}</span>
                <span class="grow">
                  <strong>{unhidden(title)}</strong>
                  <span class="plain">{unhidden([description, ...criteria].filter(Boolean).join("\n"))}</span>
                  <span class="muted">{dotted(after?.length && `After ${after.join(", ")}`, skill)}</span>
                </span>
              </li>
            ))}
          </ol>
          <div class="actions">
            <Button
              class="primary"
              onClick={async () =>
                (await act("tasks.split", { id: proposal.id, subtasks: proposal.plan })) && setProposal(undefined)
              }
            >
              Create and run {counted(proposal.plan.length, "subtask")}
            </Button>
            <Button onClick={() => setProposal(undefined)}>Discard</Button>
          </div>
        </>
      )}
    </Section>
  );
}

function Waves({ split }: { split: Split }): JSX.Element {
  const done = split.subtasks.filter(({ status }) => status === "done").length;
  return (
    <Section title={`${split.short_id} ${split.title}`} count={`${done} of ${split.subtasks.length} done`}>
      <ul class="rows">
        {[...split.subtasks]
          .sort((a, b) => a.wave - b.wave)
          .map(({ task_id, short_id, title, status, wave, skill, effort, failed_tries }) => (
            <li key={task_id} class="entry">
              <span class="muted">Wave {wave}</span>
              <span class="grow">
                <a href={pathTo(`task/${short_id}`)}>{title}</a>
                <span class="muted">
                  {dotted(
                    short_id,
                    effort ? `${effort} effort` : "with a person",
                    failed_tries && `${failed_tries} failed`,
                    skill,
                  )}
                </span>
              </span>
              <span class="row">
                <StatusIcon status={status} /> {STATUS_NAMES[status]}
              </span>
            </li>
          ))}
      </ul>
    </Section>
  );
}

export function Splits(): JSX.Element {
  const id = params.value.get("task") ?? undefined;
  const { data, error } = useQuery("splits.list", {}, { lazy: true });
  return (
    <>
      <Problem error={error} />
      {canWrite.value && <Planner key={id} task={id} />}
      {data?.splits.length === 0 && (
        <Empty icon={SplitIcon} title="No task is split">
          A split turns a large task into small subtasks, which agents work through in waves.
        </Empty>
      )}
      {data?.splits.map((split) => (
        <Waves key={split.subtasks[0]?.task_id} split={split} />
      ))}
    </>
  );
}
