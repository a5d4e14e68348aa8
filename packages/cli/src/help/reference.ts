import { allCommands, GROUPS } from "../commands/all.ts";
import type { Command } from "../core/command.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "../input/flags.ts";
import { describeFlag, typedArguments, typedFlag } from "./help.ts";

const OPENING = `# Commands and flags

This page lists every command. \`npm run reference\` writes it from the same table as \`--help\`. For a first tour, read [the guide](guide-alone.md). For ids, dates, output and errors, read [the command line](cli.md).

Every command also takes these:`;

const escaped = (text: string): string => text.replace(/[|<*_[\\]/g, "\\$&");

function flagTable(flags: Flag[], args: string[] = []): string {
  const rows = flags.map((flag) => {
    const typed = args.includes(flag.field) && !flag.fromFile ? flag.name : `--${typedFlag(flag)}`;
    return `| \`${typed}\` | ${escaped(describeFlag(flag))} |`;
  });
  return rows.length > 0 ? ["| Give | Meaning |", "|---|---|", ...rows].join("\n") : "";
}

function section([name, command]: [string, Command]): string[] {
  const usage = [name, ...typedArguments(command)].join(" ");
  const examples = [usage, ...(command.examples ?? []).filter((example) => example !== usage)];
  return [
    `### ${name}`,
    `${escaped(command.description)}.`,
    ["```sh", ...examples.map((example) => `openmates ${example}`), "```"].join("\n"),
    flagTable(flagsOf(command), command.args),
  ];
}

/** The page `docs/commands.md`. */
export function commandReference(): string {
  const commands = Object.entries(allCommands);
  const groupOf = (name: string): string => (name.includes(" ") ? (name.split(" ")[0] as string) : "Other commands");
  const groups = [...new Set(commands.map(([name]) => groupOf(name)))].sort(
    (a, b) => Number(!GROUPS[a]) - Number(!GROUPS[b]),
  );
  const parts = groups.flatMap((group) => [
    `## ${group}`,
    GROUPS[group] ? `${GROUPS[group]}.` : "",
    ...commands.filter(([name]) => groupOf(name) === group).flatMap(section),
  ]);
  return `${[OPENING, flagTable(GLOBAL_FLAGS), ...parts].filter(Boolean).join("\n\n")}\n`;
}
