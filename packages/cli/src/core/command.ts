import { type Operation, type Operations, type Parsed, parseInput, type Shape } from "@openmates/host";
import type { Syntax } from "@openmates/web/shared/command-line";
import type { Cli } from "./cli.ts";
import { operationNamed } from "./operation-table.ts";

/** A command's flags and arguments, by the names of their input fields. */
export type Values = Record<string, unknown>;

export type OutputOf<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]["run"]>>;

interface Presentation<Output> extends Syntax {
  /** Each without the leading `openmates`. */
  examples?: string[];
  /** The text for people. `--json` prints the output itself. Pass all stored text through `line` or `block`. */
  print(output: Output, cli: Cli, values: Values): string | Promise<string>;
  /** The text is data, such as an export, so the project's name is not added to it. */
  bare?: boolean;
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

interface FromOperation<Output> extends Presentation<Output> {
  /** Flags that only the command line has. `run` must take them out of the values. */
  fields?(): Shape;
  /** Goes around the operation, for prompts, files and streaming. */
  run?(values: Values, cli: Cli): Promise<Output | undefined>;
}

/** A command that calls an operation, and takes its description, arguments and flags from it. */
export function fromOperation<Name extends keyof Operations>(name: Name, own: FromOperation<OutputOf<Name>>): Command {
  const operation = operationNamed(name);
  return {
    description: operation.description,
    envelope: operation.envelope,
    args: [...operation.args],
    run: (values, cli) => cli.call(name, values),
    ...own,
    fields: () => ({ ...operation.input(), ...own.fields?.() }),
  };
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
