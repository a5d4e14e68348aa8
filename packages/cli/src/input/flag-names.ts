import { OpenMatesError } from "@openmates/host";
import type { Command } from "../core/command.ts";
import { flagsOf } from "./flags.ts";

/** An operation calls a bad input by its field, such as `ifVersion`. This calls it as it was typed. */
export function withFlagName(error: OpenMatesError, command: Command): OpenMatesError {
  const [, field, fault] = /^(\w+)(?: item \d+)? ((?:must|is required).*)$/s.exec(error.message) ?? [];
  const flag = flagsOf(command).find((own) => own.field === field);
  if (!flag) return error;
  const name = command.args?.includes(flag.field) ? `The ${flag.name.toUpperCase()}` : `--${flag.name}`;
  return new OpenMatesError(error.code, `${name} ${fault}`, { next: error.next });
}
