import type { JSX } from "preact";
import { pathTo } from "../data/projects.ts";
import { Bridges } from "../project/bridges.tsx";
import { Devices } from "../project/devices.tsx";
import { Health } from "../project/health.tsx";
import { Members } from "../project/members.tsx";
import { Memory } from "../project/memory.tsx";
import { Settings } from "../project/settings.tsx";
import { Page, Tabs } from "../ui/parts.tsx";

const MEMBERS = { title: "Members", View: Members };
const PARTS = [
  MEMBERS,
  { title: "Devices", View: Devices },
  { title: "Memory", View: Memory },
  { title: "Health", View: Health },
  { title: "Bridges", View: Bridges },
  { title: "Settings", View: Settings },
];

export default function Project({ id }: { id?: string }): JSX.Element {
  const part = PARTS.find(({ title }) => title.toLowerCase() === id) ?? MEMBERS;
  const tabs = PARTS.map((own) => ({
    title: own.title,
    href: pathTo(`project/${own.title.toLowerCase()}`),
    current: own === part,
  }));
  return (
    <Page title="Project">
      <Tabs label="Project" tabs={tabs} />
      <part.View />
    </Page>
  );
}
