import { fail } from "@openmates/host";
import { valueName } from "@openmates/web/shared/command-line";
import yargs from "yargs";
import manifest from "../../../../package.json" with { type: "json" };
import { allCommands, GROUPS } from "../commands/all.ts";
import type { Cli } from "../core/cli.ts";
import type { Command } from "../core/command.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS, positionalsOf } from "../input/flags.ts";
import { suggest } from "../input/suggest.ts";

const ABOUT = "An end-to-end-encrypted task board for people and coding agents.";
const WIDEST_HELP = 110;
const COMPLETION_FLAG = "--get-yargs-completions";

/** The words that may follow `path`. */
function wordsAfter(path: string[]): string[] {
  const start = path.map((word) => `${word} `).join("");
  const names = Object.keys(allCommands).filter((name) => name.startsWith(start));
  return [...new Set(names.map((name) => name.slice(start.length).split(" ")[0] as string))];
}

export function describeFlag({ description, choices, many, required }: Flag): string {
  return `${description}${choices ? `: ${choices.join(", ")}` : ""}${many ? " (repeatable)" : ""}${required ? " (required)" : ""}`;
}

/** A flag as it is typed, with a word that stands for its value. */
export function typedFlag({ name, type, fromFile }: Flag): string {
  const value = fromFile ? "FILE" : type === "number" ? "N" : valueName(name);
  return type === "boolean" ? name : `${name} ${value}`;
}

export function typedArguments(command: Command | undefined): string[] {
  return (command ? positionalsOf(command) : []).map(({ name, required, many }) =>
    required ? `<${name}${many ? ".." : ""}>` : `[${name}${many ? ".." : ""}]`,
  );
}

function describe(path: string[]): string {
  const name = path.join(" ");
  return allCommands[name]?.description ?? GROUPS[name] ?? wordsAfter(path).join(", ");
}

function heading(path: string[], command: Command | undefined): string {
  if (!command) return `${path.length ? describe(path) : ABOUT}\n\nUsage: $0 <command> [options]`;
  const positionals = positionalsOf(command);
  const required = flagsOf(command).filter((flag) => flag.required && !command.args?.includes(flag.field));
  const usage = ["$0", ...typedArguments(command), ...required.map((flag) => `--${typedFlag(flag)}`), "[options]"];
  const lines = positionals.map((flag) => {
    const other = flag.field === "id" ? "" : ` (or --${flag.name})`;
    return `\n<${flag.name}>  ${describeFlag({ ...flag, many: false, required: false })}${other}`;
  });
  return `${describe(path)}\n\nUsage: ${usage.join(" ")}${lines.length ? `\n${lines.join("")}` : ""}`;
}

/** One page of help. yargs lays it out, and is told no types, which it would print as tags. */
export async function showHelp(cli: Cli, path: string[]): Promise<void> {
  const command = allCommands[path.join(" ")];
  const page = yargs()
    .scriptName(["openmates", ...path].join(" "))
    .usage(heading(path, command))
    .locale("en")
    .help(false)
    .version(false)
    .wrap(Math.min(cli.out.width, WIDEST_HELP));
  for (const word of wordsAfter(path)) {
    const inner = [...path, word];
    page.command([word, ...typedArguments(allCommands[inner.join(" ")])].join(" "), describe(inner));
  }
  const own = command ? flagsOf(command).filter((flag) => flag.fromFile || !command.args?.includes(flag.field)) : [];
  for (const flag of [...own, ...GLOBAL_FLAGS]) page.option(typedFlag(flag), { describe: describeFlag(flag) });
  for (const example of command?.examples ?? []) page.example(`openmates ${example}`, "");
  if (path.length === 0) {
    page
      .command("completion [shell]", "Print a completion script for bash or zsh")
      .option("version", { describe: "Show the version" })
      .epilogue('Start with: openmates tasks create "Prepare release"');
  }
  cli.print(await page.getHelp());
}

/** What the last of `typed`, which may be empty, can become. */
function completions(typed: string[]): string[] {
  const before = typed.slice(0, -1);
  const name = [3, 2, 1]
    .map((length) => before.slice(0, length).join(" "))
    .find((words) => Object.hasOwn(allCommands, words));
  const flags = name === undefined ? [] : [...flagsOf(allCommands[name] as Command), ...GLOBAL_FLAGS];
  const awaited = flags.find((flag) => flag.type !== "boolean" && `--${flag.name}` === before.at(-1));
  const words = awaited
    ? (awaited.choices ?? [])
    : [...wordsAfter(before), ...flags.filter((flag) => flag.field !== "id").map((flag) => `--${flag.name}`)];
  return words.filter((word) => word.startsWith(typed.at(-1) ?? ""));
}

/** Help, the version, completions, or an error that suggests the command that was meant. */
export async function answerWithoutCommand(cli: Cli, args: string[]): Promise<void> {
  if (args[0] === COMPLETION_FLAG) return cli.print(completions(args.slice(2)).join("\n"));
  if (args.includes("--version") || args[0] === "version") {
    return cli.json ? cli.printJson({ version: manifest.version }) : cli.print(manifest.version);
  }
  const words = args.filter((arg, index) => !arg.startsWith("-") && args[index - 1] !== "--project");
  const asked = words[0] === "help" || args.includes("--help") || args.includes("-h");
  if (words[0] === "help") words.shift();
  if (words[0] === "completion" && !asked) return printCompletion(cli, words[1]);
  const path: string[] = [];
  for (const word of words[0] === "completion" ? [] : words) {
    const known = wordsAfter(path);
    if (!known.includes(word)) {
      const isOfTasks = path.length === 0 && wordsAfter(["tasks"]).includes(word);
      const hint = isOfTasks ? ` Did you mean tasks ${word}?` : suggest(word, known);
      const help = `openmates ${[...path, "--help"].join(" ")}`;
      fail("USAGE", `Unknown command "${[...path, word].join(" ")}".${hint} See: ${help}`);
    }
    path.push(word);
  }
  if (asked || args.length === 0) return showHelp(cli, path);
  if (Object.hasOwn(allCommands, path.join(" ")))
    fail("USAGE", `Flags come after the command: openmates ${path.join(" ")} --flag`);
  fail("USAGE", `openmates ${path.map((word) => `${word} `).join("")}needs a command: ${wordsAfter(path).join(", ")}.`);
}

async function printCompletion(cli: Cli, shell: string | undefined): Promise<void> {
  if (shell !== undefined && shell !== "bash" && shell !== "zsh") fail("USAGE", "Completion is for bash or zsh.");
  // yargs picks the shell from the environment.
  if (shell) process.env.SHELL = shell;
  const script = await new Promise<string>((resolve) => {
    yargs()
      .scriptName("openmates")
      .completion("completion")
      .parse(["completion"], {}, (_error, _values, text) => resolve(text));
  });
  if (cli.json) cli.printJson({ script });
  else cli.print(script);
}
