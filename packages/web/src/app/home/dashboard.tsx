import type { ProjectInfo, TaskStats } from "@openmates/sdk";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, useQuery } from "../data/query.ts";
import { laterRevision } from "../data/revision.ts";
import { FirstTask } from "../tasks/empty.tsx";
import { Scroller, Section } from "../ui/parts.tsx";
import { FinishedChart } from "./chart.tsx";
import { Waiting } from "./waiting.tsx";
import { Running, Unattended } from "./work.tsx";

const DAYS = 28;

/** By project, for those that could be read. */
export type Stats = Map<string, TaskStats>;

function useStats(ids: string[]): Stats | undefined {
  const [stats, setStats] = useState<Stats>();
  useEffect(() => {
    const asked = ids.map(
      async (project) => [project, await call("tasks.stats", { project, days: DAYS, brief: true })] as const,
    );
    void Promise.allSettled(asked).then((all) =>
      setStats(new Map(all.flatMap((one) => ("value" in one ? [one.value] : [])))),
    );
  }, [ids.join(), laterRevision.value]);
  return stats;
}

function together(stats: Stats): TaskStats["finished"] {
  const [first, ...others] = [...stats.values()].map(({ finished }) => finished);
  return (first ?? []).map((own, index) => {
    const sum = (who: "people" | "agents"): number =>
      others.reduce((count, days) => count + (days[index]?.[who] ?? 0), own[who]);
    return { ...own, people: sum("people"), agents: sum("agents") };
  });
}

type DashboardProps = { projects: ProjectInfo[]; tiles(stats: Stats): ComponentChildren };

/** What the home screen shows of all projects, and an overview of one. */
export function Dashboard({ projects, tiles }: DashboardProps): JSX.Element | null {
  const ids = projects.map(({ project_id }) => project_id);
  const stats = useStats(ids);
  const only = ids.length === 1 ? ids[0] : undefined;
  const isBlank = ({ statuses }: TaskStats): boolean => Object.values(statuses).every((count) => count === 0);
  const hasNoTasks = stats?.size === ids.length && [...stats.values()].every(isBlank);
  // A question about a device can wait before there is any task.
  const waiting = useQuery("inbox", hasNoTasks ? { project: only, limit: 1 } : null, { lazy: true }).data?.total;
  if (!stats) return null;
  if (hasNoTasks && !waiting) return <FirstTask />;
  return (
    <Scroller label="Content">
      <div class="dashboard">
        <div class="tiles">{tiles(stats)}</div>
        <div class="stack loose">
          <Waiting only={only} />
          <Section title="Nobody will pick these up">
            <ul class="rows" data-empty="Everything that is ready has someone, or a runner, to start it.">
              {projects.map((info) => (
                <Unattended key={info.project_id} info={info} named={ids.length > 1} />
              ))}
            </ul>
          </Section>
        </div>
        <div class="stack loose">
          <Section title="Work finished">
            <FinishedChart days={together(stats)} />
          </Section>
          <Section title="Running now">
            <ul class="rows" data-empty="Nothing is in progress.">
              {projects.map((info) => (
                <Running key={info.project_id} info={info} named={ids.length > 1} />
              ))}
            </ul>
          </Section>
        </div>
      </div>
    </Scroller>
  );
}
