import { isActive, isFailure, stateName } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { AI_NAMES, displayId } from "@openmates/protocol/vocabulary";
import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { Named } from "../ui/entry.tsx";
import { dotted, inWords } from "../ui/format.ts";
import { Avatar } from "../ui/marks.tsx";
import { Section, Time } from "../ui/parts.tsx";
import { watchRun } from "./watched.ts";

export const agentOf = ({ agent }: Run): string => (agent ? AI_NAMES[agent] : "An agent");

function toneOf({ state, interrupted }: Run): string {
  if (interrupted) return "warn";
  if (isActive(state)) return "note live";
  if (state === "waiting" || state === "needs_approval") return "warn";
  if (isFailure(state)) return "bad";
  return state === "succeeded" ? "good" : "";
}

export function RunState({ run }: { run: Run }): JSX.Element {
  return <span class={`chip ${toneOf(run)}`}>{inWords(stateName(run))}</span>;
}

/** A section of runs, or nothing if there are none. */
export function RunList({ runs, ...section }: ComponentProps<typeof Section> & { runs: Run[] }): JSX.Element | null {
  if (runs.length === 0) return null;
  return (
    <Section {...section}>
      <ul class="rows">
        {runs.map((run) => (
          <RunRow key={run.run_id} run={run} />
        ))}
      </ul>
    </Section>
  );
}

export function RunRow({
  run,
  project,
  children,
}: {
  run: Run;
  project?: string;
  children?: ComponentChildren;
}): JSX.Element {
  const latest = run.question?.text ?? run.summary ?? run.waits_for ?? run.step;
  return (
    <li>
      <button type="button" class="entry" onClick={() => watchRun(run.run_id, project)}>
        <Avatar name={agentOf(run)} ai />
        <span class="grow">
          <Named id={displayId(run)} title={run.title} />
          <span class="muted clip">{dotted(`${agentOf(run)} on ${run.computer.name}`, latest)}</span>
        </span>
        {children}
        <RunState run={run} />
        <Time at={run.ended_at ?? run.started_at ?? run.created_at} />
      </button>
    </li>
  );
}
