import type { MilestoneDetails } from "@openmates/sdk";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/parts.tsx";
import { dateText } from "./progress.tsx";

type Day = MilestoneDetails["burn_up"][number];
type Unit = keyof Day["scope"];

const UNITS: [Unit, string][] = [
  ["tasks", "Tasks"],
  ["estimate", "Estimate"],
];
const DAY_MS = 86_400_000;

/** A day's work is drawn across that day, so a milestone on its first day has a line too. */
export function BurnUp({ milestone }: { milestone: MilestoneDetails }): JSX.Element | null {
  const { burn_up: days, due_date: due, progress } = milestone;
  const [chosen, setUnit] = useState<Unit>("tasks");
  const [first, last] = [days[0], days.at(-1)];
  if (!first || !last) return null;
  const isEstimated = progress.scope.estimate > 0;
  const unit = isEstimated ? chosen : "tasks";
  const end = due && due > last.date ? due : last.date;
  const top = Math.max(2, Math.ceil(Math.max(...days.map(({ scope }) => scope[unit])) / 2) * 2);
  const width = Date.parse(end) + DAY_MS - Date.parse(first.date);
  const endOf = (date: string): number => (100 * (Date.parse(date) + DAY_MS - Date.parse(first.date))) / width;
  const startOf = (index: number): number => (index > 0 ? endOf((days[index - 1] as Day).date) : 0);
  const y = (value: number): number => 100 - (100 * value) / top;
  const path = (line: "scope" | "done"): string =>
    `M0 ${y(first[line][unit])} ${days.map((own) => `V${y(own[line][unit])} H${endOf(own.date)}`).join(" ")}`;
  const describe = ({ date, scope, done }: Day): string => `${dateText(date)}: ${done[unit]} of ${scope[unit]} done`;
  return (
    <figure class="panel burn-up">
      <figcaption class="row wrap">
        <strong class="grow">Burn-up</strong>
        <span class="legend scope">Scope {last.scope[unit].toLocaleString()}</span>
        <span class="legend done">Done {last.done[unit].toLocaleString()}</span>
        {due && <span class="legend pace">Even pace</span>}
        {isEstimated &&
          UNITS.map(([own, label]) => (
            <Button
              key={own}
              class={own === unit ? "small" : "small ghost"}
              label={`Count by ${own}`}
              onClick={() => setUnit(own)}
            >
              {label}
            </Button>
          ))}
      </figcaption>
      <div class="bars plot" data-top={top.toLocaleString()} data-middle={(top / 2).toLocaleString()}>
        <svg
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          role="img"
          aria-label={`Burn-up. ${[...new Set([first, last])].map(describe).join(". ")}`}
        >
          <path class="done area" d={`${path("done")} V100 H0 Z`} />
          {due && due >= first.date && <path class="pace" d={`M0 100 L${endOf(due)} ${y(last.scope[unit])}`} />}
          <path class="scope" d={path("scope")} />
          <path class="done" d={path("done")} />
          {days.map((own, index) => (
            <rect key={own.date} x={startOf(index)} width={endOf(own.date) - startOf(index)} height="100">
              <title>{describe(own)}</title>
            </rect>
          ))}
        </svg>
      </div>
      <p class="row muted axis">
        <span class="grow">{dateText(first.date)}</span>
        {end !== first.date && <span>{dateText(end)}</span>}
      </p>
    </figure>
  );
}
