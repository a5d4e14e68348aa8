// Models fill unused fields with empty values, quote lists and numbers, and unquote ids. A tool takes whatever has one
// clear meaning, while its schema goes on advertising one strict form.
import type { InputSchema } from "./schema.ts";

interface Advertised {
  type?: string;
  items?: Advertised;
  enum?: unknown[];
}

const NUMBER = /^-?\d{1,15}(\.\d+)?$/;

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);
}

/** A label such as `[draft]` is no JSON, and stays one item. */
function listIn(text: string, items: Advertised): unknown[] {
  try {
    const parsed = JSON.parse(text);
    if (Array.isArray(parsed)) return parsed;
  } catch {}
  // Neither a status nor a number has a comma in it.
  return items.enum || items.type !== "string" ? text.split(",") : [text];
}

function asAdvertised(value: unknown, { type, items = {} }: Advertised): unknown {
  if (type === "array") {
    const list = Array.isArray(value) ? value : typeof value === "string" ? listIn(value, items) : [value];
    return list.filter((item) => !isEmpty(item)).map((item) => asAdvertised(item, items));
  }
  const one = Array.isArray(value) && value.length === 1 && type ? value[0] : value;
  if (type === "string" && typeof one === "number") return String(one);
  if (typeof one !== "string") return one;
  const word = one.trim().toLowerCase();
  if ((type === "integer" || type === "number") && NUMBER.test(word)) return Number(word);
  return type === "boolean" && (word === "true" || word === "false") ? word === "true" : one;
}

/** An empty value means that the field was not given. What has no clear meaning is left for the check to refuse. */
export function readArguments(given: object, { properties }: InputSchema): Record<string, unknown> {
  const entries = Object.entries(given).flatMap(([field, sent]) => {
    const value =
      isEmpty(sent) || !Object.hasOwn(properties, field) ? sent : asAdvertised(sent, properties[field] as Advertised);
    return isEmpty(value) || (field === "limit" && value === 0) ? [] : [[field, value]];
  });
  return Object.fromEntries(entries);
}
