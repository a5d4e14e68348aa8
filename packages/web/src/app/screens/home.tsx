import { isClosed } from "@openmates/protocol/vocabulary";
import type { ProjectInfo, TaskStats } from "@openmates/sdk";
import { Archive } from "lucide-preact";
import type { JSX } from "preact";
import { activeProjects, pathTo } from "../data/projects.ts";
import { Dashboard, type Stats } from "../home/dashboard.tsx";
import { counted } from "../ui/format.ts";
import { Empty, Initial, Page } from "../ui/parts.tsx";
import { STATUS_NAMES, STATUS_ORDER } from "../ui/vocabulary.ts";

const OPEN = STATUS_ORDER.filter((status) => !isClosed(status));

function Tile({ info, counts }: { info: ProjectInfo; counts?: TaskStats["statuses"] }): JSX.Element {
  const open = OPEN.filter((status) => counts?.[status]);
  const total = open.reduce((sum, status) => sum + (counts?.[status] ?? 0), 0);
  return (
    <a class="stack raised tile project-tile" href={pathTo("tasks", info.project_id)}>
      <span class="row">
        <Initial name={info.name} square />
        <strong class="grow clip">{info.name}</strong>
        <span class="muted">{counts && counted(total, "open task")}</span>
      </span>
      <span class="share">
        {open.map((status) => (
          <span
            key={status}
            class={`status ${status}`}
            title={`${STATUS_NAMES[status]}: ${counts?.[status]}`}
            style={{ flexGrow: counts?.[status] }}
          />
        ))}
      </span>
    </a>
  );
}

export default function Home(): JSX.Element {
  const all = activeProjects.value;
  const tiles = (stats: Stats): JSX.Element[] =>
    all.map((info) => <Tile key={info.project_id} info={info} counts={stats.get(info.project_id)?.statuses} />);
  return (
    <Page title="Home" above="" fill>
      {all.length > 0 ? (
        <Dashboard projects={all} tiles={tiles} />
      ) : (
        <Empty
          icon={Archive}
          title="All your projects are archived"
          action={
            <a class="button" href={pathTo("project/settings")}>
              Open Settings
            </a>
          }
        >
          A project's settings bring it back.
        </Empty>
      )}
    </Page>
  );
}
