import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { Gauge } from "lucide-preact";
import type { JSX } from "preact";
import type { OutputOf } from "../data/connection.ts";
import { useQuery } from "../data/query.ts";
import { params, withParams } from "../data/route.ts";
import { span } from "../ui/format.ts";
import { Empty, Problem, Section, Tabs } from "../ui/parts.tsx";

type Figures = OutputOf<"runs.insight">["total"];
type Row = { name: string; figures: Figures; aside?: boolean };

const PERIODS = [
  { title: "7 days", days: 7 },
  { title: "30 days", days: 30 },
  { title: "All time", days: undefined },
];

function FigureTable({ heading, rows }: { heading: string; rows: Row[] }): JSX.Element {
  return (
    <table class="figures">
      <thead>
        <tr>
          {[heading, "Runs", "Success", "Median time", "Median tokens"].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, aside, figures: { runs, success_rate, median_seconds, median_tokens } }, index) => (
          <tr key={index} class={aside ? "muted" : undefined}>
            <th scope="row">{name}</th>
            <td>{runs.toLocaleString()}</td>
            <td>{success_rate === null ? "–" : `${Math.round(100 * success_rate)}%`}</td>
            <td>{median_seconds === null ? "–" : span(median_seconds)}</td>
            <td>{median_tokens?.toLocaleString() ?? "–"}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Insight(): JSX.Element {
  const days = PERIODS.find((period) => String(period.days) === params.value.get("days"))?.days;
  const { data, error } = useQuery("runs.insight", { days }, { lazy: true, keep: true });
  const tabs = PERIODS.map((period) => ({
    title: period.title,
    href: withParams({ days: period.days?.toString() }),
    current: period.days === days,
  }));
  const { agents = [], skills = [] } = data ?? {};
  const byAgent = agents.map((figures) => ({ name: AI_NAMES[figures.agent], figures }));
  const bySkill = skills.flatMap(({ skill, without, ...figures }) => [
    { name: skill, figures },
    ...(without?.runs ? [{ name: "The same agents with no skill", figures: without, aside: true }] : []),
  ]);
  return (
    <>
      <Tabs label="Period" tabs={tabs} />
      <Problem error={error} />
      {data?.total.runs === 0 && (
        <Empty icon={Gauge} title="No run has ended in this time">
          Once agents have worked on tasks, this shows how each agent and skill fares.
        </Empty>
      )}
      {!!data?.total.runs && (
        <Section title="Agents">
          <FigureTable heading="Agent" rows={[...byAgent, { name: "All", figures: data.total, aside: true }]} />
        </Section>
      )}
      {skills.length > 0 && (
        <Section title="Skills">
          <FigureTable heading="Skill" rows={bySkill} />
          <p class="muted">Tasks are not given skills at random, so a difference is a hint and no proof.</p>
        </Section>
      )}
    </>
  );
}
