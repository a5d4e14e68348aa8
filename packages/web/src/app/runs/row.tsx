import { isActive, isFailure, STATE_NAMES } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { AI_NAMES } from "@openmates/protocol/vocabulary";
import type { JSX } from "preact";
import { dotted, inWords } from "../ui/format.ts";
import { Avatar } from "../ui/marks.tsx";
import { Time } from "../ui/parts.tsx";
import { watchRun } from "./watched.ts";

export const agentOf = ({ agent }: Run): string => (agent ? AI_NAMES[agent] : "An agent");

function toneOf(state: Run["state"]): string {
  if (isActive(state)) return "note live";
  if (state === "waiting" || state === "needs_approval") return "warn";
  if (isFailure(state)) return "bad";
  return state === "succeeded" ? "good" : "";
}

export function RunState({ run: { state } }: { run: Run }): JSX.Element {
  return <span class={`chip ${toneOf(state)}`}>{inWords(STATE_NAMES[state])}</span>;
}

export function RunList({ runs }: { runs: Run[] }): JSX.Element {
  return (
    <ul class="rows">
      {runs.map((run) => (
        <RunRow key={run.run_id} run={run} />
      ))}
    </ul>
  );
}

export function RunRow({ run, project }: { run: Run; project?: string }): JSX.Element {
  return (
    <li>
      <button type="button" class="entry" onClick={() => watchRun(run.run_id, project)}>
        <Avatar name={agentOf(run)} ai />
        <span class="grow">
          <span class="row">
            <span class="task-id">{run.short_id}</span> <strong class="clip">{run.title}</strong>
          </span>
          <span class="muted clip">
            {dotted(
              `${agentOf(run)} on ${run.computer.name}`,
              run.question?.text ?? run.summary ?? run.waits_for ?? run.step,
            )}
          </span>
        </span>
        <RunState run={run} />
        <Time at={run.ended_at ?? run.started_at ?? run.created_at} />
      </button>
    </li>
  );
}
