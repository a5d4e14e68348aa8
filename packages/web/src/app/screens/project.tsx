import type { JSX } from "preact";
import { Bridges } from "../project/bridges.tsx";
import { Devices } from "../project/devices.tsx";
import { Health } from "../project/health.tsx";
import { Labels } from "../project/labels.tsx";
import { Members } from "../project/members.tsx";
import { Memory } from "../project/memory.tsx";
import { Settings } from "../project/settings.tsx";
import { TabbedPage } from "../ui/tabbed-page.tsx";

export default function Project(): JSX.Element {
  return <TabbedPage title="Project" parts={{ Members, Devices, Labels, Memory, Health, Bridges, Settings }} />;
}
