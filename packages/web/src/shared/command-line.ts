import type { NextStep } from "@openmates/sdk";

/** How a command takes its input, where that does not follow from the names of the fields. */
export interface Syntax {
  /** The fields that are given by position. A list takes all that remain. */
  args?: string[];
  /** Field → flag, where the flag is not simply the field's name in kebab case. */
  flagNames?: Record<string, string>;
  /** Field → all that advice shows for it when the user must supply its value. */
  placeholders?: Record<string, string>;
}

/** Lists are plural in the SDK, and repeated in the singular here. */
const FLAG_NAMES: Record<string, string> = {
  labels: "label",
  notLabels: "not-label",
  addLabels: "add-label",
  removeLabels: "remove-label",
  criteria: "criterion",
};

/** What stands for a flag's value, where the last word of its name would not do. */
const VALUE_NAMES: Record<string, string> = {
  assign: "who",
  due: "when",
  "due-before": "when",
  "due-after": "when",
  "updated-since": "when",
  "created-by": "who",
  view: "name",
  "start-at": "when",
  expires: "when",
  start: "when",
  milestone: "name",
  "carry-to": "name",
  estimate: "n",
  parent: "id",
  "depends-on": "id",
  "discovered-from": "id",
  before: "id",
  after: "id",
  target: "id",
  thread: "uuid",
  "external-chat": "link",
  "delivery-id": "key",
  description: "text",
  message: "text",
  criterion: "text",
  output: "file",
  attach: "file",
  folder: "path",
  sort: "key",
  project: "name",
  to: "name",
  on: "name",
  from: "format",
  "max-steps": "n",
  "max-tokens": "n",
  "max-minutes": "n",
};

/** These commands are about the computer or the account. */
const WITHOUT_PROJECT = /^(account|assistant|backup|devices|login|logout|projects\.join|recovery|relay\.serve)\b/;

const kebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** The words of the command that calls an operation: `projects hand-over` for `projects.handOver`. */
export const commandName = (operation: string): string => kebabCase(operation).replaceAll(".", " ");

export function flagName(field: string, { flagNames }: Syntax): string {
  return flagNames?.[field] ?? FLAG_NAMES[field] ?? kebabCase(field);
}

/** The word that stands for a flag's value. */
export function valueName(flag: string): string {
  return (VALUE_NAMES[flag] ?? flag.slice(flag.lastIndexOf("-") + 1)).toUpperCase();
}

/** One word of a POSIX shell, in which nothing is expanded. */
function quote(text: string): string {
  if (/^[\w@+/.,:-][\w@+/.,:=-]*$/.test(text)) return text;
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", `'\\''`)}'` : `"${text}"`;
}

const looksLikeFlag = (value: unknown): boolean => /^-./s.test(String(value));

function typedFlag(flag: string, value: unknown): string {
  if (typeof value === "boolean") return value ? `--${flag}` : `--no-${flag}`;
  if (value === null) return `--${flag} ${valueName(flag)}`;
  return `--${flag}${looksLikeFlag(value) ? "=" : " "}${quote(String(value))}`;
}

/** An operation's input as it is typed. Any argument may also be given as a flag, so an awkward one is. */
export function typedInput({ project, ...input }: NextStep["input"] = {}, syntax: Syntax = { args: ["id"] }): string {
  const rest = new Map(Object.entries({ ...input, project }).filter(([, value]) => value !== undefined));
  const placeholder = (field: string) => (rest.get(field) === null ? syntax.placeholders?.[field] : undefined);
  const words: string[] = [];
  for (const field of syntax.args ?? []) {
    const values = [rest.get(field)].flat();
    if (!rest.has(field) || values.some(looksLikeFlag)) break;
    const name = placeholder(field) ?? flagName(field, syntax).toUpperCase();
    words.push(...values.map((value) => (value === null ? name : quote(String(value)))));
    rest.delete(field);
  }
  const flags = [...rest].flatMap(
    ([field, value]) => placeholder(field) ?? [value].flat().map((one) => typedFlag(flagName(field, syntax), one)),
  );
  // All that follows `--` is an argument.
  const ending = words.at(-1)?.startsWith("-- ") ? words.splice(-1) : [];
  return [...words, ...flags, ...ending].join(" ");
}

/** The command that calls an operation. The CLI and the board both word their advice with this. */
export function commandLine(operation: string, input: NextStep["input"], syntax: Syntax | undefined): string {
  const own = WITHOUT_PROJECT.test(operation) ? { ...input, project: undefined } : input;
  return `openmates ${commandName(operation)} ${typedInput(own, syntax)}`.trimEnd();
}
