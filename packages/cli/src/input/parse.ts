import { parseArgs } from "node:util";
import { fail, ID_RANGE } from "@openmates/host";
import type { Command, Values } from "../core/command.ts";
import { FIELDS_FROM_FILES, type Flag, flagsOf, GLOBAL_FLAGS, positionalsOf } from "./flags.ts";

const LOOKS_LIKE_FLAG = /^--?[a-z][\w-]*(=|$)/i;

async function refuseUnknown(typed: string, flags: Flag[], name: string): Promise<never> {
  const { suggest } = await import("./suggest.ts");
  const known = flags.map((flag) => `--${flag.name}`);
  return fail("USAGE", `Unknown flag ${typed}.${suggest(typed, known)} See: openmates ${name} --help`);
}

function convert(flag: Flag, text: string | undefined): string | number | boolean {
  if (flag.type === "boolean") {
    if (text === undefined || text === "true" || text === "false") return text !== "false";
    fail("USAGE", `--${flag.name} takes no value.`);
  }
  if (text === undefined) fail("USAGE", `--${flag.name} needs a value.`);
  if (flag.type === "string") return text;
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : fail("USAGE", `--${flag.name} needs a number, not "${text}".`);
}

function assign(values: Values, flag: Flag, value: unknown): void {
  const { field } = flag;
  if (flag.many) values[field] = [values[field] ?? [], value].flat();
  else if (values[field] === undefined || values[field] === value) values[field] = value;
  else fail("USAGE", `--${flag.name.replace(/-file$/, "")} was given more than once.`);
}

function assignPositionals(values: Values, positional: Flag[], words: string[], name: string): void {
  for (const flag of positional) {
    const own = words.splice(0, flag.many ? words.length : 1).map((word) => convert(flag, word));
    // One id gives one task, and several give a list.
    if (own.length === 1 && values[flag.field] === undefined) values[flag.field] = own[0];
    else for (const value of own) assign(values, flag, value);
  }
  const advice = `Put quotes around text with spaces. See: openmates ${name} --help`;
  if (words.length > 0) fail("USAGE", `Unexpected argument "${words[0]}". ${advice}`);
}

/** Turns what follows a command's name into its input. Text stays exactly as it was typed. */
export async function parseValues(name: string, command: Command, args: string[]): Promise<Values> {
  const own = flagsOf(command);
  const flags = [...own, ...GLOBAL_FLAGS];
  const byName = new Map(flags.map((flag) => [flag.name, flag]));
  const options = Object.fromEntries(
    flags.map(({ name, type }) => [name, { type: type === "boolean" ? type : ("string" as const) }]),
  );
  // Node's parser would split "- first item" into short flags.
  const masked = args.map((arg) => (arg === "--" || LOOKS_LIKE_FLAG.test(arg) ? arg.replace(/^-(?!-)/, "--") : "text"));
  const values: Values = {};
  const words: string[] = [];
  const files: [Flag, string][] = [];

  for (const token of parseArgs({ args: masked, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") words.push(args[token.index] as string);
    if (token.kind !== "option") continue;
    const negated = token.name.startsWith("no-") ? byName.get(token.name.slice(3)) : undefined;
    const flag =
      byName.get(token.name === "h" ? "help" : token.name) ?? (negated?.type === "boolean" ? negated : undefined);
    if (!flag) return refuseUnknown(args[token.index]?.split("=")[0] as string, flags, name);
    const text = token.inlineValue === false ? args[token.index + 1] : token.value;
    if (token.inlineValue === false && text?.startsWith("--") && byName.has(text.slice(2))) {
      fail("USAGE", `--${flag.name} needs a value. If ${text} is that value, write --${flag.name}=${text}`);
    }
    const value = convert(flag, text);
    if (flag.fromFile) files.push([flag, value as string]);
    else assign(values, flag, flag === negated ? !value : value);
  }
  if (values.help) return values;

  const positional = positionalsOf(command, own);
  assignPositionals(values, positional, words, name);
  const ids = own.find(({ field }) => field === "id");
  const pipesIds = [values.id].flat().includes("-");
  const piped = [pipesIds, positional.some(({ field }) => field === "message" && values.message === "-")];
  if ([...piped, ...files.map(([, path]) => path === "-")].filter(Boolean).length > 1)
    fail("USAGE", "Only one text can come from stdin.");
  if (ids && pipesIds) values.id = await (await import("./piped-ids.ts")).withPipedIds(values.id, ids.many);
  // A range gives a list, as several ids do.
  else if (ids?.many && typeof values.id === "string" && ID_RANGE.test(values.id)) values.id = [values.id];
  for (const [flag, path] of files) {
    const { readTextFile } = await import("./text-file.ts");
    assign(values, flag, await readTextFile(path, FIELDS_FROM_FILES[flag.field]));
  }
  const missing = own.find((flag) => flag.required && values[flag.field] === undefined);
  if (missing) {
    const what = positional.includes(missing) ? `The ${missing.name.toUpperCase()}` : `--${missing.name}`;
    fail("USAGE", `${what} is missing. See: openmates ${name} --help`);
  }
  return values;
}
