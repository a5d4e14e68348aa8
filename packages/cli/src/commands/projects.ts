import { fromOperations } from "../core/command.ts";
import { table } from "../terminal/table.ts";
import { details, line } from "../terminal/text.ts";

export const projectCommands = fromOperations({
  "projects.create": {
    examples: ["projects create website"],
    print: ({ name, current }, cli) =>
      `Created the project ${line(name)}.${current ? "" : ` Use it with --project, or link a folder to it with: ${cli.command("projects.link", { name, project: undefined })}`}`,
  },
  "projects.list": {
    bare: true,
    print: ({ projects }, { out }) =>
      table(out, projects, [
        { heading: " ", text: (project) => (project.current ? "*" : "") },
        { heading: "NAME", text: (project) => project.name, least: 20 },
        { heading: "ROLE", text: (project) => project.role ?? "none" },
        { heading: "RELAY", text: (project) => project.relay, least: 20 },
        { heading: "FOLDERS", text: (project) => project.folders.join(", "), least: 0 },
      ]),
  },
  "projects.link": {
    examples: ["projects link website", "projects link website --default"],
    print: ({ name }, _, values) =>
      values.default ? `${line(name)} is now the default project.` : `Commands here now use ${line(name)}.`,
  },
  whoami: {
    bare: true,
    print: (me) =>
      details([
        ["Name", line(me.name)],
        ["Account", me.account_id],
        ["Device", me.device_id],
        ["Project", `${line(me.project.name)} (${me.project.role ?? "no longer a member"})`],
        ["Relay", line(me.project.relay)],
        ["Key store", me.key_store],
        ["State folder", me.state_dir && line(me.state_dir)],
      ]),
  },
});
