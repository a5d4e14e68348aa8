import { fail } from "@openmates/host";
import yargs, { type Argv } from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import type { Cli } from "./cli.ts";
import type { Command } from "./command.ts";
import { allCommands, GROUPS } from "./commands/all.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "./flags.ts";
import { suggest } from "./suggest.ts";

const WIDEST_HELP = 110;
const COMPLETION_FLAG = "--get-yargs-completions";

/** The words that may follow `path`. */
function wordsAfter(path: string[]): string[] {
  const start = path.map((word) => `${word} `).join("");
  const names = Object.keys(allCommands).filter((name) => name.startsWith(start));
  return [...new Set(names.map((name) => name.slice(start.length).split(" ")[0] as string))];
}

function positionalsOf(command: Command): Flag[] {
  const flags = flagsOf(command);
  return (command.args ?? []).flatMap((field) => flags.find((flag) => flag.field === field) ?? []);
}

function describeFlag({ description, choices, many }: Flag): string {
  return `${description}${choices ? `: ${choices.join(", ")}` : ""}${many ? " (repeatable)" : ""}`;
}

function addFlags(program: Argv, command: Command): void {
  const positionals = positionalsOf(command).map(({ name }) => name);
  for (const flag of flagsOf(command)) {
    const type = flag.type;
    if (positionals.includes(flag.name))
      program.positional(flag.name, {
        type,
        describe: describeFlag({ ...flag, many: false }) + (flag.field === "id" ? "" : ` (or --${flag.name})`),
      });
    else program.option(flag.name, { type, describe: describeFlag(flag) + (flag.required ? " (required)" : "") });
  }
  for (const example of command.examples ?? []) program.example(`openmates ${example}`, "");
}

function addCommands(program: Argv, path: string[]): void {
  for (const word of wordsAfter(path)) {
    const name = [...path, word].join(" ");
    const command = allCommands[name];
    const usage = (command ? positionalsOf(command) : []).map(({ name, required, many }) =>
      required ? `<${name}${many ? ".." : ""}>` : `[${name}${many ? ".." : ""}]`,
    );
    const description = command?.description ?? GROUPS[name] ?? wordsAfter([...path, word]).join(", ");
    program.command([word, ...usage].join(" "), description, (inner) => {
      if (command) addFlags(inner, command);
      addCommands(inner, [...path, word]);
    });
  }
}

/** The command table as yargs sees it. It writes help and the completion script, and never runs a command. */
function program(cli: Cli): Argv {
  const root = yargs()
    .scriptName("openmates")
    .usage("An end-to-end-encrypted task board for people and coding agents.\n\nUsage: openmates <command> [options]")
    .locale("en")
    .version(manifest.version)
    .wrap(Math.min(cli.out.width, WIDEST_HELP))
    .completion("completion", "Print a completion script for bash or zsh")
    .epilogue('Start with: openmates tasks create "Prepare release"');
  for (const flag of GLOBAL_FLAGS) root.option(flag.name, { type: flag.type, describe: flag.description });
  addCommands(root, []);
  return root;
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

function askYargs(cli: Cli, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    program(cli).parse(args, {}, (_error, _values, text) => resolve(text));
  });
}

export async function showHelp(cli: Cli, path: string[]): Promise<void> {
  cli.print(await askYargs(cli, [...path, "--help"]));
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
      const hint =
        wordsAfter(["tasks"]).includes(word) && path.length === 0
          ? ` Did you mean tasks ${word}?`
          : known.length
            ? suggest(word, known)
            : "";
      fail(
        "USAGE",
        `Unknown command "${[...path, word].join(" ")}".${hint} See: openmates ${[...path, "--help"].join(" ")}`,
      );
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
  const script = await askYargs(cli, ["completion"]);
  if (cli.json) cli.printJson({ script });
  else cli.print(script);
}
