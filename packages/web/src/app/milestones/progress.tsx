import type { Milestone } from "@openmates/sdk";
import type { JSX } from "preact";
import { counted, day, dotted, inWords } from "../ui/format.ts";

const TONES: Partial<Record<Milestone["state"], string>> = { current: "note", overdue: "bad" };

export const dateText = (date: string): string => day(Date.parse(`${date}T12:00:00`) / 1000);

export function datesOf({ start_date: start, due_date: due }: Milestone): string {
  if (start && due) return `${dateText(start)} – ${dateText(due)}`;
  return start ? `From ${dateText(start)}` : due ? `Due ${dateText(due)}` : "";
}

export function progressText({ progress: { scope, done, carried_over: carried } }: Milestone): string {
  return dotted(
    `${done.tasks.toLocaleString()} of ${counted(scope.tasks, "task")} done`,
    scope.estimate > 0 && `estimate ${done.estimate.toLocaleString()} of ${scope.estimate.toLocaleString()}`,
    carried.tasks > 0 && `${carried.tasks.toLocaleString()} carried over`,
  );
}

export function State({ milestone: { state, pending } }: { milestone: Milestone }): JSX.Element {
  return (
    <>
      {pending && <span class="chip warn">Queued</span>}
      {state !== "open" && <span class={`chip ${TONES[state] ?? ""}`}>{inWords(state)}</span>}
    </>
  );
}

export function ProgressBar({ milestone: { name, progress } }: { milestone: Milestone }): JSX.Element {
  const { scope, done } = progress;
  // Rounding down keeps 100% for when it is true.
  const percent = Math.floor((100 * done.tasks) / (scope.tasks || 1));
  return (
    <span class="row milestone-progress">
      <progress aria-label={`Progress of ${name}`} max={scope.tasks || 1} value={done.tasks} />
      <span class="muted">{percent}%</span>
    </span>
  );
}
