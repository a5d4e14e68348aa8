import type { Advice, NextStep } from "@openmates/host";
import { commandLine, commandName, flagName, type Syntax, typedInput } from "@openmates/web/shared/command-line";

/** Words the advice of errors, notices and results for a terminal. */
export class Adviser {
  /** The commands that are loaded. Advice about another one gives all but an id as flags, which works too. */
  commands: Record<string, Syntax> = {};
  /** The command that was typed. */
  current: Syntax = {};
  /** The project that a command without `--project` would use. */
  usualProject: { id: string; name: string } | undefined;

  /** A command to type, which names its project only where it must. */
  command(operation: string, { project, ...input }: NextStep["input"] = {}): string {
    const isUsual = project === this.usualProject?.name || project === this.usualProject?.id;
    return commandLine(operation, isUsual ? input : { ...input, project }, this.commands[commandName(operation)]);
  }

  step({ purpose, operation, input, or }: NextStep): string {
    const other = or ? `\n${this.step(or)}` : "";
    if (operation) return `${purpose}: ${this.command(operation, input)}${other}`;
    return `${purpose}, add ${typedInput(input, this.current)}.${other}`;
  }

  /** A message that calls its field as it was typed, and ends with its step. */
  message({ message, field, next }: Advice & { message: string }): string {
    const cause = field && message.startsWith(`${field} `) ? this.#typed(field) + message.slice(field.length) : message;
    return next ? `${cause} ${this.step(next)}` : cause;
  }

  /** The commands' syntax alone, as plain JSON. */
  syntax(): Record<string, Syntax> {
    const entries = Object.entries(this.commands);
    return Object.fromEntries(
      entries.map(([name, { args, flagNames, placeholders }]) => [name, { args, flagNames, placeholders }]),
    );
  }

  #typed(field: string): string {
    const flag = flagName(field, this.current);
    return this.current.args?.includes(field) ? `The ${flag.toUpperCase()}` : `--${flag}`;
  }
}
