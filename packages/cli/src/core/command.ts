import { type Operation, type Operations, type Parsed, parseInput, type Shape } from "@openmates/host";
import { commandName, type Syntax } from "@openmates/web/shared/command-line";
import type { Cli } from "./cli.ts";
import { operationNamed } from "./operation-table.ts";

/** A command's flags and arguments, by the names of their input fields. */
export type Values = Record<string, unknown>;

export type OutputOf<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]["run"]>>;

/** Long text comes in parts, each of whole lines. */
type Text = string | Iterable<string>;

interface Presentation<Output> extends Syntax {
  /** Each without the leading `openmates`. */
  examples?: string[];
  /** The text for people. `--json` prints the output itself. Pass all stored text through `line` or `block`. */
  print(output: Output, cli: Cli, values: Values): Text | Promise<Text>;
  /** The text is data, such as an export, so the project's name is not added to it. */
  bare?: boolean;
  /** For a result that is printed, and yet may not be a success. */
  exitStatus?(output: Output): number;
}

export interface Command extends Presentation<unknown> {
  description: string;
  fields(): Shape;
  envelope?: Operation["envelope"];
  /** Undefined prints nothing, for commands that write as they go. */
  run(values: Values, cli: Cli): Promise<unknown>;
}

/** By the words that name them, such as `tasks activity add`. */
export type Commands = Record<string, Command>;

/** What the command line adds to an operation. */
export interface OperationCommand<Name extends keyof Operations> extends Presentation<OutputOf<Name>> {
  /** Flags that only the command line has. `run` must take them out of the values. */
  fields?(): Shape;
  /** Fields that have no flag, such as secrets: other users of a computer can read command lines. */
  hidden?: string[];
  /** Goes around the operation, for prompts, files and streaming. */
  run?(values: Values, cli: Cli): Promise<OutputOf<Name> | undefined>;
}

function fromOperation<Name extends keyof Operations>(name: Name, own: OperationCommand<Name>): Command {
  const operation = operationNamed(name);
  const shown = () => Object.entries(operation.input()).filter(([field]) => !own.hidden?.includes(field));
  return {
    description: operation.description,
    envelope: operation.envelope,
    args: [...operation.args],
    run: (values, cli) => cli.call(name, values),
    ...own,
    fields: () => ({ ...Object.fromEntries(shown()), ...own.fields?.() }),
  };
}

/** A command for each of these operations. It takes its name, description, arguments and flags from the operation. */
export function fromOperations(table: { [Name in keyof Operations]?: OperationCommand<Name> }): Commands {
  const entries = Object.entries(table) as [keyof Operations, OperationCommand<keyof Operations>][];
  return Object.fromEntries(entries.map(([name, own]) => [commandName(name), fromOperation(name, own)]));
}

/** A command that no one operation stands behind, such as a server. One that writes as it goes needs no `print`. */
export function ownCommand<Fields extends Shape, Output>(
  own: Partial<Presentation<Output>> & {
    description: string;
    fields(): Fields;
    run(values: Parsed<Fields> & { project?: string }, cli: Cli): Promise<Output | undefined>;
  },
): Command {
  return { print: () => "", ...own, run: async (values, cli) => own.run(await parseInput(own.fields(), values), cli) };
}
