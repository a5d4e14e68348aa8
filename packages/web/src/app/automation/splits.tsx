import { displayId } from "@openmates/protocol/vocabulary";
import { Split as SplitIcon } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { can, type OutputOf } from "../data/connection.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { params } from "../data/route.ts";
import { Input, Submit, useSubmit } from "../ui/form.tsx";
import { counted, dotted, unhidden } from "../ui/format.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Empty, Problem, Section } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";

type Plan = OutputOf<"tasks.split">["plan"];
type Split = OutputOf<"splits.list">["splits"][number];

function Planner({ task = "" }: { task?: string }): JSX.Element {
  const [proposal, setProposal] = useState<{ id: string; plan: Plan }>();
  const [handlers, busy] = useSubmit(async (form) => {
    const id = String(new FormData(form).get("id"));
    const answer = await act("tasks.split", { id, dryRun: true });
    setProposal(answer && { id, plan: answer.plan });
  });
  async function create(): Promise<void> {
    if (proposal && (await act("tasks.split", { id: proposal.id, subtasks: proposal.plan }))) setProposal(undefined);
  }
  return (
    <Section title="Split a task">
      <form class="inline-form" {...handlers}>
        <Input label="Task" name="id" required defaultValue={task} placeholder="12" />
        <Submit busy={busy} label={busy ? "Planning…" : "Propose subtasks"} />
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
            <Button class="primary" onClick={create}>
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
  const byWave = split.subtasks.toSorted((a, b) => a.wave - b.wave);
  const done = split.subtasks.filter(({ status }) => status === "done").length;
  return (
    <Section title={`${displayId(split)} ${split.title}`} count={`${done} of ${split.subtasks.length} done`}>
      <ul class="rows">
        {byWave.map(({ task_id, short_id, display_id, title, status, wave, skill, effort, failed_tries: failed }) => (
          <li key={task_id} class="entry">
            <span class="muted">Wave {wave}</span>
            <span class="grow">
              <a href={pathTo(`task/${short_id}`)}>{title}</a>
              <span class="muted">
                {dotted(
                  display_id ?? short_id,
                  effort ? `${effort} effort` : "with a person",
                  failed && `${failed} failed`,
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
      {canWrite.value && can("tasks.split") && <Planner key={id} task={id} />}
      {canWrite.value && <NeedsComputer operation="tasks.split" to="have a model plan a split" />}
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
