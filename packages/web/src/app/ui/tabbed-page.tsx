import type { ComponentType, JSX } from "preact";
import { pathTo } from "../data/projects.ts";
import { route } from "../data/route.ts";
import { Page, Tabs } from "./parts.tsx";

/** A screen in parts, by title. Each is at `SCREEN/title`, and the first also at `SCREEN`. */
export function TabbedPage({ title, parts }: { title: string; parts: Record<string, ComponentType> }): JSX.Element {
  const { screen, id } = route.value;
  const all = Object.entries(parts);
  const Part = (all.find(([name]) => name.toLowerCase() === id) ?? all[0])?.[1] as ComponentType;
  const tabs = all.map(([name, own]) => ({
    title: name,
    href: pathTo(`${screen}/${name.toLowerCase()}`),
    current: own === Part,
  }));
  return (
    <Page title={title}>
      <Tabs label={title} tabs={tabs} />
      <Part />
    </Page>
  );
}
