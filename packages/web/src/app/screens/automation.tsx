import type { JSX } from "preact";
import { Schedules } from "../automation/schedules.tsx";
import { Skills } from "../automation/skills.tsx";
import { pathTo } from "../data/projects.ts";
import { Page, Tabs } from "../ui/parts.tsx";

export default function Automation({ id }: { id?: string }): JSX.Element {
  const tabs = [
    { title: "Schedules", href: pathTo("automation"), current: id !== "skills" },
    { title: "Skills", href: pathTo("automation/skills"), current: id === "skills" },
  ];
  return (
    <Page title="Automation">
      <Tabs label="Automation" tabs={tabs} />
      {id === "skills" ? <Skills /> : <Schedules />}
    </Page>
  );
}
