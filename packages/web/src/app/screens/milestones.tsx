import type { Milestone } from "@openmates/sdk";
import { Milestone as MilestoneIcon, Plus } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canWrite, pathTo } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { editMilestone } from "../milestones/actions.tsx";
import { MilestonePage } from "../milestones/details.tsx";
import { datesOf, ProgressBar, progressText, State } from "../milestones/progress.tsx";
import { EntryContent } from "../ui/entry.tsx";
import { dotted } from "../ui/format.ts";
import { Button, Empty, More, Page, Problem, Section } from "../ui/parts.tsx";

function Rows({ title, milestones }: { title: string; milestones: Milestone[] }): JSX.Element | null {
  if (milestones.length === 0) return null;
  return (
    <Section title={title} count={milestones.length}>
      <ul class="rows">
        {milestones.map((own) => (
          <li key={own.milestone_id}>
            <a class="entry milestone" href={pathTo(`milestones/${own.milestone_id}`)}>
              <EntryContent icon={MilestoneIcon} title={own.name} note={dotted(datesOf(own), progressText(own))} clip>
                <State milestone={own} />
                <ProgressBar milestone={own} />
              </EntryContent>
            </a>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function List(): JSX.Element {
  const [all, setAll] = useState(false);
  const { data, error } = useQuery("milestones.list", { all }, { keep: true, lazy: true });
  const { milestones = [], closed = 0 } = data ?? {};
  const create = canWrite.value && (
    <Button icon={Plus} onClick={() => editMilestone()}>
      New milestone
    </Button>
  );
  return (
    <Page title="Milestones" actions={create}>
      <Problem error={error} />
      {data && milestones.length === 0 && (
        <Empty icon={MilestoneIcon} title="No open milestones">
          A milestone gathers the tasks of a release. Give it a start and a due date, and it is a cycle.
        </Empty>
      )}
      <Rows title="Open" milestones={milestones.filter(({ state }) => state !== "closed")} />
      <Rows title="Closed" milestones={milestones.filter(({ state }) => state === "closed").reverse()} />
      <More when={closed > 0} text={`Show ${closed} closed`} onClick={() => setAll(true)} />
    </Page>
  );
}

export default function Milestones({ id }: { id?: string }): JSX.Element {
  return id ? <MilestonePage id={id} /> : <List />;
}
