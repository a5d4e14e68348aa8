import type { FinishedDay } from "@openmates/sdk";
import type { JSX } from "preact";
import { counted, day } from "../ui/format.ts";

const totalOf = ({ people, agents }: FinishedDay): number => people + agents;

export function FinishedChart({ days }: { days: FinishedDay[] }): JSX.Element {
  const top = Math.max(2, Math.ceil(Math.max(0, ...days.map(totalOf)) / 2) * 2);
  const sum = (of: (own: FinishedDay) => number): number => days.reduce((count, own) => count + of(own), 0);
  const describe = ({ starts_at, people, agents }: FinishedDay): string =>
    `${day(starts_at)}: ${people} by people, ${agents} by agents`;
  const summary = `${counted(sum(totalOf), "task")} finished in ${days.length} days. ${days.filter(totalOf).map(describe).join(". ")}`;
  return (
    <figure class="panel chart">
      <figcaption class="row wrap">
        <strong class="figure">{sum(totalOf).toLocaleString()}</strong>
        <span class="muted grow">finished in {days.length} days</span>
        <span class="legend people">People {sum(({ people }) => people).toLocaleString()}</span>
        <span class="legend agents">Agents {sum(({ agents }) => agents).toLocaleString()}</span>
      </figcaption>
      <div class="bars" role="img" aria-label={summary} data-top={top} data-middle={top / 2}>
        {days.map((own, index) => (
          <div
            key={own.starts_at}
            title={describe(own)}
            data-day={(days.length - 1 - index) % 7 === 3 ? day(own.starts_at) : undefined}
          >
            <span class="agents" style={{ height: `${(100 * own.agents) / top}%` }} />
            <span class="people" style={{ height: `${(100 * own.people) / top}%` }} />
          </div>
        ))}
      </div>
    </figure>
  );
}
