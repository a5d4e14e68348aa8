import { OpenMatesError } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Shape } from "./fields.ts";

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  int: "a whole number",
  number: "a number",
  string: "text",
  boolean: "true or false",
  array: "a list",
};
const UNITS: Record<string, string> = { array: "item", string: "character" };

const isOtherType = (issue: Issue): issue is z.core.$ZodIssueInvalidType =>
  issue.code === "invalid_type" && issue.path.length === 0 && issue.expected !== "int";

/** A union fails once for each of its options. The option of the value's own type says most. Without one, all count. */
function causes(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const all = issue.errors.flatMap(([first]) => (first ? causes(first) : []));
  const nearest = all.find((cause) => !isOtherType(cause));
  return (nearest ? [nearest] : all).map((cause) => ({ ...cause, path: [...issue.path, ...cause.path] }));
}

function bound(side: string, limit: number | bigint, origin: string): string {
  return UNITS[origin] ? `have ${side} ${limit} ${UNITS[origin]}${limit === 1 ? "" : "s"}` : `be ${side} ${limit}`;
}

function requirement(issue: Issue, all: Issue[]): string {
  if (issue.code === "too_small") return bound(issue.inclusive ? "at least" : "over", issue.minimum, issue.origin);
  if (issue.code === "too_big") return bound(issue.inclusive ? "at most" : "under", issue.maximum, issue.origin);
  if (issue.code === "invalid_value") return `be one of ${issue.values.join(", ")}`;
  const types = all.flatMap((cause) =>
    cause.code === "invalid_type" && cause.expected !== "date" ? (TYPE_NAMES[cause.expected] ?? "an object") : [],
  );
  return types.length > 0 ? `be ${[...new Set(types)].join(" or ")}` : "have the form that its description gives";
}

/** The message repeats no text that was given, which may be a secret. */
function explain(failure: Issue, input: Record<string, unknown>): string {
  const all = causes(failure);
  const [issue = failure] = all;
  const given = issue.path.reduce<unknown>((value, key) => (value as Record<PropertyKey, unknown>)?.[key], input);
  // The message quotes a number that is out of range or not whole, so its place in a list adds nothing.
  const isBadNumber = typeof given === "number" && !isOtherType({ ...issue, path: [] });
  const path = isBadNumber ? issue.path.filter((key) => typeof key !== "number") : issue.path;
  const name = path.map((key) => (typeof key === "number" ? `item ${key + 1}` : String(key))).join(" ");
  if (issue.code === "unrecognized_keys") return `Unknown option${name && ` in ${name}`}: ${issue.keys.join(", ")}.`;
  if (given === undefined) return `${name} is required.`;
  if (given instanceof Date && Number.isNaN(given.getTime())) return `${name} must be a valid date.`;
  return `${name} must ${requirement(issue, all)}${typeof given === "number" ? `, not ${given}` : ""}.`;
}

function throws(schema: z.core.$ZodType, value: unknown): boolean {
  try {
    z.safeParse(schema, value);
    return false;
  } catch {
    return true;
  }
}

/** Turns what parsing `input` threw into an error that names its field. */
export function refusal(error: unknown, fields: Shape, input: Record<string, unknown>): unknown {
  if (error instanceof z.core.$ZodError) {
    const issue = error.issues[0] as Issue;
    return new OpenMatesError("USAGE", explain(issue, input), { field: issue.path[0] as string | undefined });
  }
  if (!(error instanceof OpenMatesError)) return error;
  // A check that throws does not know its field, so each field is tried alone.
  const field = Object.keys(fields).find((name) => throws(fields[name], input[name]));
  return new OpenMatesError(error.code, error.message, { field, next: error.next });
}
