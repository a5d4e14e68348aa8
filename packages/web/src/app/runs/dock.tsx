import { isOpen } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { displayId } from "@openmates/protocol/vocabulary";
import { X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { stepIn } from "../data/advice.ts";
import { mayWriteIn, pathTo, projects } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { useSheet } from "../phone/sheets.ts";
import { useFocusReturn } from "../ui/focus-return.ts";
import { counted, dotted, span } from "../ui/format.ts";
import { Avatar } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { IconButton, Note, Problem } from "../ui/parts.tsx";
import { Unsent } from "../ui/unsent.tsx";
import { Controls, Request } from "./controls.tsx";
import { Output } from "./output.tsx";
import { agentOf, RunState } from "./row.tsx";
import { RUN_POLL_MS, type RunAddress, watched, watchRun } from "./watched.ts";

function Facts({ run }: { run: Run }): JSX.Element {
  const { seconds, estimated_seconds: estimate, fallback_model: fallback } = run;
  const facts = [
    fallback ? `${fallback} (fallback)` : run.model,
    seconds > 0 && `${span(seconds)}${estimate && isOpen(run.state) ? ` of about ${span(estimate)}` : ""}`,
    run.tokens > 0 && counted(run.tokens, "token"),
  ];
  return (
    <p class="row muted">
      <Avatar name={agentOf(run)} ai />
      <span>{dotted(`${agentOf(run)} on ${run.computer.name}`, ...facts)}</span>
    </p>
  );
}

/** When the task's newest run is on show and another follows it, as after a send-back, the panel goes on to that. */
function useSuccessor(project: string | undefined, run: Run | undefined): void {
  const newest = useQuery("runs.list", run ? { project, task: run.task_id, limit: 1 } : null).data?.runs[0]?.run_id;
  const wasNewest = useRef(false);
  useLayoutEffect(() => {
    if (!run || !newest) return;
    if (newest === run.run_id) wasNewest.current = true;
    else if (wasNewest.current) watchRun(newest, project);
  }, [newest, run?.run_id]);
}

function Panel({ project, id }: RunAddress): JSX.Element {
  const { data, error } = useQuery("runs.show", { project, id }, { every: RUN_POLL_MS });
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => element.current?.focus(), []);
  const run = data?.run;
  useSuccessor(project, run);
  const at = { project, id: run?.run_id ?? id };
  const next = stepIn(project, run?.next);
  const writable = mayWriteIn(projects.value?.find(({ project_id }) => project_id === project));
  return (
    <aside ref={element} class="dock" aria-label="Run" tabIndex={-1}>
      <header class="page-head">
        <h2>{run ? displayId(run) : "Run"}</h2>
        {run && <RunState run={run} />}
        <div class="actions">
          <IconButton icon={X} label="Close the run" onClick={() => (watched.value = undefined)} />
        </div>
      </header>
      <Problem error={error} />
      {run && (
        <>
          <div class="stack">
            <a class="dock-title" href={pathTo(`task/${run.task_short_id}`, project)}>
              {run.title}
            </a>
            <Facts run={run} />
            {run.step && <p class="working">{run.step}</p>}
            <Note tone="note" text={run.waits_for} />
            <Note tone="warn" text={run.warning} />
            {(run.summary || next) && (
              <p>
                <Message text={run.summary} next={next} />
              </p>
            )}
            {run.commit && (
              <a class="button small" href={pathTo(`review/${run.task_short_id}`, project)}>
                Review the changes
              </a>
            )}
          </div>
          <Output key={run.run_id} {...at} />
          <div class="stack">
            <Request run={run} at={at} writable={writable} />
            {!(writable && isOpen(run.state)) && <Unsent id={run.run_id} />}
            {writable && <Controls run={run} at={at} />}
          </div>
        </>
      )}
    </aside>
  );
}

export function Dock(): JSX.Element | null {
  useSheet(() => (watched.value = undefined), !!watched.value);
  useFocusReturn(!!watched.value);
  return watched.value ? <Panel key={watched.value.id} {...watched.value} /> : null;
}
