import type { NextStep, ProjectInfo } from "@openmates/sdk";
import { commandLine, commandName } from "../../shared/command-line.ts";
import { can, type Name, syntax } from "./connection.ts";
import { pathTo, project, projects } from "./projects.ts";

/** The screens that show or do what these operations do. `ID` stands for the task that the step names. */
const SCREENS: [operations: RegExp, title: string, path: string][] = [
  [/^tasks\.(approve|reject|review|publish|include)$/, "Review", "review/ID"],
  [/^tasks\.(show|edit|history|restore|tree|start|run|split|release|disconnect|attachments\.list)$/, "Open", "task/ID"],
  [/^tasks\.(list|board|tree|waves)$/, "Open Tasks", "tasks"],
  [/^tasks\.undelete$/, "Open Trash", "trash"],
  [/^runs\.(list|show|approve|deny|answer|steer|stop|retry)$/, "Open Runs", "runs"],
  [/^schedules\./, "Open Schedules", "automation/schedules"],
  [/^skills\.(list|show|approve)$/, "Open Skills", "automation/skills"],
  [/^splits\.list$/, "Open Splits", "automation/splits"],
  [/^(agents\.(list|enable)|runner\.limits)$/, "Open Agents", "automation/agents"],
  [/^projects\.(members|invite|invites|admit)$/, "Open Members", "project/members"],
  [/^devices\.(list|pair|remove)$/, "Open Devices", "project/devices"],
  [/^memory\.(show|edit|approve)$/, "Open Memory", "project/memory"],
  [/^(projects\.health|runner\.status)$/, "Open Health", "project/health"],
  [/^projects\.upgrade$/, "Open Settings", "project/settings"],
  [/^bridges\.(list|status|sync)$/, "Open Bridges", "project/bridges"],
];

function projectOf({ project: key = project.value?.project_id }: NextStep["input"] = {}): ProjectInfo | undefined {
  return projects.value?.find(({ name, project_id }) => name === key || project_id === key);
}

/** A step from a project that may not be the one on show. */
export function stepIn(project: string | undefined, next: NextStep | null | undefined): NextStep | undefined {
  return next ? { ...next, input: { project, ...next.input } } : undefined;
}

/** A command to type. It names its project, because a terminal's folder may be linked to another one. */
export function commandFor(operation: string, input?: NextStep["input"]): string {
  // With no project, `relay use` moves them all, as adding a device needs.
  const isForAll = operation === "relay.use" && !input?.project;
  const name = isForAll ? undefined : (projectOf(input)?.name ?? input?.project);
  return commandLine(operation, { ...input, project: name }, syntax.value[commandName(operation)]);
}

/** Where on the board a step can be taken, if anywhere. */
export function screenFor({ operation = "", input = {} }: NextStep): { label: string; href: string } | undefined {
  const { id } = input;
  const owner = projectOf(input);
  const [, title, path] =
    SCREENS.find(([operations, , own]) => operations.test(operation) && (id || !own.endsWith("ID"))) ?? [];
  // Only an agent can act as the assignee, and only from its shell. The account's log has no screen.
  if (!title || !path || !owner || input.asAssignee || input.account || !can(operation as Name)) return undefined;
  const label = path.endsWith("ID") ? `${title} ${id}` : title;
  return { label, href: pathTo(path.replace("ID", encodeURIComponent(String(id))), owner.project_id) };
}
