import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { isActive, isFailure, STATE_NAMES } from "@openmates/runner/states";
import type { Run } from "@openmates/runner/types";
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { project } from "../data/projects.ts";
import { Avatar } from "../tasks/marks.tsx";
import { inWords } from "../ui/format.ts";
import { Time } from "../ui/parts.tsx";

export interface RunAddress {
  project?: string;
  /** A run, or a task for its newest. */
  id: string;
}

/** The run in the live panel, which stays open from screen to screen. */
export const watched = signal<RunAddress>();

export function watchRun(id: string, projectId = project.value?.project_id): void {
  watched.value = { project: projectId, id };
}

export const agentOf = ({ agent }: Run): string => (agent ? AI_NAMES[agent] : "An agent");

export function RunState({ run: { state } }: { run: Run }): JSX.Element {
  const asks = state === "waiting" || state === "needs_approval";
  const tone = isActive(state)
    ? "note live"
    : asks
      ? "warn"
      : isFailure(state)
        ? "bad"
        : state === "succeeded"
          ? "good"
          : "";
  return <span class={`chip ${tone}`}>{inWords(STATE_NAMES[state])}</span>;
}

export function RunRow({ run, project: projectId }: { run: Run; project?: string }): JSX.Element {
  return (
    <li>
      <button type="button" class="entry" onClick={() => watchRun(run.run_id, projectId)}>
        <Avatar name={agentOf(run)} ai />
        <span class="grow">
          <span class="row">
            <span class="task-id">{run.short_id}</span> <strong class="clip">{run.title}</strong>
          </span>
          <span class="muted clip">
            {[`${agentOf(run)} on ${run.computer.name}`, run.question?.text ?? run.summary ?? run.waits_for ?? run.step]
              .filter(Boolean)
              .join(" · ")}
          </span>
        </span>
        <RunState run={run} />
        <Time at={run.ended_at ?? run.started_at ?? run.created_at} />
      </button>
    </li>
  );
}
