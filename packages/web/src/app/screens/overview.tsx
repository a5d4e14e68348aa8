import type { ProjectInfo } from "@openmates/sdk";
import type { JSX } from "preact";
import { pathTo, project } from "../data/projects.ts";
import { Dashboard, type Stats } from "../home/dashboard.tsx";
import { StatusIcon } from "../ui/marks.tsx";
import { Page } from "../ui/parts.tsx";
import { STATUS_NAMES, USUAL_STATUSES } from "../ui/vocabulary.ts";

export default function Overview(): JSX.Element {
  const info = project.value as ProjectInfo;
  const tiles = (stats: Stats): JSX.Element[] =>
    USUAL_STATUSES.map((status) => (
      <a key={status} class="stack raised tile" href={pathTo(`tasks?view=list&status=${status}`)}>
        <span class="row muted">
          <StatusIcon status={status} /> {STATUS_NAMES[status]}
        </span>
        <strong class="figure">{stats.get(info.project_id)?.statuses[status].toLocaleString() ?? "–"}</strong>
      </a>
    ));
  return (
    <Page title="Overview" fill>
      <Dashboard projects={[info]} tiles={tiles} />
    </Page>
  );
}
