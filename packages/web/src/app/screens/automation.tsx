import type { JSX } from "preact";
import { Agents } from "../automation/agents.tsx";
import { Insight } from "../automation/insight.tsx";
import { Schedules } from "../automation/schedules.tsx";
import { Skills } from "../automation/skills.tsx";
import { Splits } from "../automation/splits.tsx";
import { pathTo } from "../data/projects.ts";
import { Page, Tabs } from "../ui/parts.tsx";

const PARTS = [
  { path: "", title: "Schedules", Content: Schedules },
  { path: "skills", title: "Skills", Content: Skills },
  { path: "splits", title: "Splits", Content: Splits },
  { path: "agents", title: "Agents", Content: Agents },
  { path: "insight", title: "Insight", Content: Insight },
] as const;

export default function Automation({ id }: { id?: string }): JSX.Element {
  const shown = PARTS.find(({ path }) => path === id) ?? PARTS[0];
  const tabs = PARTS.map(({ path, title }) => ({
    title,
    href: pathTo(path ? `automation/${path}` : "automation"),
    current: path === shown.path,
  }));
  return (
    <Page title="Automation">
      <Tabs label="Automation" tabs={tabs} />
      <shown.Content />
    </Page>
  );
}
