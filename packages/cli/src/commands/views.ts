import { PRIORITIES } from "@openmates/host";
import { typedInput } from "@openmates/web/shared/command-line";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf, type Values } from "../core/command.ts";
import { table } from "../terminal/table.ts";
import { line, lines, plural } from "../terminal/text.ts";

type View = OutputOf<"views.delete">;

const inputOf = ({ named }: View) => ({
  ...named,
  priority: named.priority?.map((level) => PRIORITIES[level] as string),
});
const saveAgain = (view: View, cli: Cli): string => cli.command("views.save", { name: view.name, ...inputOf(view) });

function labelText({ label, to, tasks, pending }: OutputOf<"labels.rename">, cli: Cli, { project }: Values): string {
  if (tasks === 0) return "No task needed changing.";
  const done = to === null ? `Took ${line(label)} off` : `Renamed ${line(label)} to ${line(to)} on`;
  const undo = cli.command("tasks.undo", { project: project as string | undefined });
  return `${done} ${plural(tasks, "task")}${pending ? " (queued)" : ""}. To take this back: ${undo}`;
}

export const viewCommands = fromOperations({
  "views.save": {
    examples: [
      'views save "My week" --assign me --due-before "in 7 days"',
      "views save triage --label bug --not-label wontfix --assign unassigned --sort created",
    ],
    print: ({ name, replaced }, cli) =>
      lines(
        `Saved ${line(name)}. To use it: ${cli.command("tasks.list", { view: name })}`,
        replaced && `It replaces this: ${saveAgain(replaced, cli)}`,
      ),
  },
  "views.list": {
    print: ({ views }, cli) =>
      views.length === 0
        ? `No views. Save one with: ${cli.command("views.save", { name: null, assign: "me" })}`
        : table(cli.out, views, [
            { heading: "NAME", text: (view) => view.name, least: 20 },
            { heading: "FILTERS", text: (view) => typedInput(inputOf(view), {}), least: 30 },
          ]),
  },
  "views.delete": {
    examples: ["views delete triage"],
    print: (view, cli) => `Deleted ${line(view.name)}. To save it again: ${saveAgain(view, cli)}`,
  },
  "labels.list": {
    print: ({ labels }, { out }) =>
      labels.length === 0
        ? "No task has a label."
        : table(out, labels, [
            { heading: "OPEN", text: ({ open }) => String(open) },
            { heading: "ALL", text: ({ total }) => String(total) },
            { heading: "LABEL", text: ({ label }) => label, least: 20 },
          ]),
  },
  "labels.rename": { examples: ["labels rename bug defect"], print: labelText },
  "labels.delete": { examples: ["labels delete wontfix"], print: labelText },
  "projects.archive": {
    examples: ["projects archive website"],
    bare: true,
    print: ({ name }, cli) =>
      `Archived ${line(name)}, for you alone. Nothing is erased. To bring it back: ${cli.command("projects.unarchive", { name, project: undefined })}`,
  },
  "projects.unarchive": {
    examples: ["projects unarchive website"],
    bare: true,
    print: ({ name }) => `${line(name)} is back among your projects.`,
  },
});
