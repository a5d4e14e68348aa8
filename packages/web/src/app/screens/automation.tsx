import type { JSX } from "preact";
import { Agents } from "../automation/agents.tsx";
import { Insight } from "../automation/insight.tsx";
import { Schedules } from "../automation/schedules.tsx";
import { Skills } from "../automation/skills.tsx";
import { Splits } from "../automation/splits.tsx";
import { TabbedPage } from "../ui/tabbed-page.tsx";

export default function Automation(): JSX.Element {
  return <TabbedPage title="Automation" parts={{ Schedules, Skills, Splits, Agents, Insight }} />;
}
