import { type ErrorCode, type ErrorData, FINISH_SYNCS, OpenMatesError, openSession } from "@openmates/host";
import { everydayCommands } from "./commands/everyday.ts";
import { Cli, INTERRUPTED, Unanswered } from "./core/cli.ts";
import type { Command, Commands, Values } from "./core/command.ts";
import { loadAllOperations, loadInboxOperations } from "./core/operation-table.ts";
import { parseValues } from "./input/parse.ts";
import { line } from "./terminal/text.ts";

const EXIT_STATUS: Partial<Record<ErrorCode, number>> = { USAGE: 2, INTEGRITY_ERROR: 3 };

interface Found {
  name: string;
  command: Command;
  rest: string[];
}

/** Finds the command that the first words name. `--json` and `--project` may come before or among them. */
function findCommand(commands: Commands, args: string[]): Found | undefined {
  const words: string[] = [];
  const flags: string[] = [];
  let found: Found | undefined;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as string;
    if (arg === "--project") flags.push(arg, ...args.slice(++index, index + 1));
    else if (arg === "--json" || arg.startsWith("--project=")) flags.push(arg);
    else if (words.push(arg) <= 3) {
      const name = words.join(" ");
      if (Object.hasOwn(commands, name))
        found = { name, command: commands[name] as Command, rest: [...flags, ...args.slice(index + 1)] };
    }
  }
  return found;
}

async function printOutput(cli: Cli, command: Command, output: unknown, values: Values): Promise<void> {
  const { envelope, exitStatus } = command;
  if (exitStatus) process.exitCode = exitStatus(output);
  if (cli.json)
    return cli.printJson(envelope ? { [Array.isArray(output) ? `${envelope}s` : envelope]: output } : output);
  const named = cli.projectName !== undefined && (await cli.readProjects()) > 1 && !command.bare;
  const text = await command.print(output, cli, values);
  if (named) cli.print(cli.out.paint("dim", `Project: ${line(cli.projectName as string)}`));
  for (const part of typeof text === "string" ? [text] : text) cli.print(part);
}

async function loadAllCommands(cli: Cli): Promise<Commands> {
  await loadAllOperations();
  const { allCommands } = await import("./commands/all.ts");
  cli.adviser.commands = allCommands;
  return allCommands;
}

/** People ask for these two all day, so they do without the rest. */
async function loadCommandsFor(cli: Cli, [first]: string[]): Promise<Commands> {
  if (first !== "inbox" && first !== "feed") return loadAllCommands(cli);
  await loadInboxOperations();
  const { inboxCommands } = await import("./commands/inbox.ts");
  cli.adviser.commands = { ...everydayCommands, ...inboxCommands };
  return inboxCommands;
}

async function run(cli: Cli, args: string[]): Promise<void> {
  cli.adviser.commands = everydayCommands;
  const found = findCommand(everydayCommands, args) ?? findCommand(await loadCommandsFor(cli, args), args);
  if (!found) return (await import("./help/help.ts")).answerWithoutCommand(cli, args);
  const { name, command, rest } = found;
  const { json, help, ...values } = await parseValues(name, command, rest);
  if (help) await loadAllOperations();
  if (help) return (await import("./help/help.ts")).showHelp(cli, name.split(" "));
  cli.json = json === true;
  cli.adviser.current = command;
  const output = await command.run(values, cli);
  if (output !== undefined) await printOutput(cli, command, output, values);
}

function errorData(error: unknown): ErrorData {
  if (error instanceof OpenMatesError) return error.data;
  const { message, syscall } = error as NodeJS.ErrnoException;
  if (syscall) return { code: "STORAGE_ERROR", message };
  return { code: "INTERNAL_ERROR", message: `Something went wrong: ${message}. Set OPENMATES_DEBUG=1 to see where.` };
}

async function report(cli: Cli, error: unknown): Promise<void> {
  if (error instanceof Unanswered) {
    process.exitCode = INTERRUPTED;
    return;
  }
  const data = errorData(error);
  if (data.next?.operation) await loadAllCommands(cli);
  await cli.printError(data);
  if (process.env.OPENMATES_DEBUG) cli.err.write(`${(error as Error).stack}\n`);
  process.exitCode = EXIT_STATUS[data.code] ?? 1;
}

async function main(args: string[]): Promise<void> {
  if (args[0] === FINISH_SYNCS)
    return (await import("@openmates/host/session/finisher")).runFinisher(await openSession());
  const cli = new Cli();
  // Until the flags are parsed, this decides how a usage error is printed.
  cli.json = args.includes("--json");
  await run(cli, args).catch((error) => report(cli, error));
  await cli.close().catch((error) => report(cli, error));
}

void main(process.argv.slice(2));
