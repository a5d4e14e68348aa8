// Models fill unused fields with empty values, quote lists and numbers, and unquote ids. A tool takes whatever has one
// clear meaning, while its schema goes on advertising one strict form.

interface Advertised {
  type?: string;
  items?: Advertised;
  enum?: unknown[];
  properties?: Record<string, object>;
  required?: string[];
}

const NUMBER = /^-?\d{1,15}(\.\d+)?$/;
const PYTHON_TEXT = /'([^'\\]*)'|"([^"\\]*)"/g;
const BULLET = /^\s*(?:[-*•]|\d+[.)]) +(?:\[ \] +)?/;
const FLAGS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));
/** Zero is no value of these, so it only fills the field. */
const NEVER_ZERO = ["limit", "cursor", "parent", "discoveredFrom"];
const OTHER_NAMES = new Map(Object.entries({ taskid: "id", query: "text" }));

const plain = (word: unknown): string =>
  String(word)
    .toLowerCase()
    .replace(/[\s_-]/g, "");
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);
}

/** A null that was written as a word. Python's may also be our own `none`, which a text or a choice can be. */
function isQuotedNull(value: unknown, { type, items }: Advertised): boolean {
  return value === "null" || value === "undefined" || (value === "None" && type !== "string" && !items?.enum);
}

/** The value of a text that holds JSON, or a list of texts as Python prints it. */
function unquoted(value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (/^\s*\[\s*_[\s,_]*\]\s*$/.test(value.replaceAll("_", "x").replace(PYTHON_TEXT, "_")))
    return Array.from(value.matchAll(PYTHON_TEXT), ([, single, double]) => single ?? double);
  try {
    const parsed = JSON.parse(value);
    return typeof parsed === "object" && parsed !== null ? parsed : value;
  } catch {
    return value;
  }
}

/** A criterion may hold commas, so those go by lines. A label such as `[draft]` stays as it is. */
function itemsIn(text: string, field: string): string[] {
  if (field === "criteria")
    return text.includes("\n") ? text.split("\n").map((line) => line.replace(BULLET, "")) : [text];
  if (!text.includes(",")) return [text];
  const items = text.trim().replace(/^\[([^[\]]*)\]$/, "$1");
  return items.split(",").map((item) => item.trim());
}

function asList(value: unknown, field: string, items: Advertised): unknown[] {
  const given = unquoted(value);
  const list = Array.isArray(given) ? given : typeof given === "string" ? itemsIn(given, field) : [given];
  // The quoted list may itself have been put in a list.
  const inner = list.length === 1 && field !== "criteria" ? unquoted(list[0]) : undefined;
  const all = Array.isArray(inner) ? inner : list;
  return all.filter((item) => !isEmpty(item)).map((item) => asAdvertised(item, field, items));
}

function asAdvertised(value: unknown, field: string, schema: Advertised): unknown {
  const { type, items = {} } = schema;
  if (type === "array") return asList(value, field, items);
  const one = Array.isArray(value) && value.length === 1 && type ? value[0] : value;
  if (type === "object" && schema.properties) {
    const object = unquoted(one);
    return isObject(object) ? readArguments(object, schema) : one;
  }
  // A tick cannot be given here, so a ticked criterion is left to be refused.
  if (field === "criteria" && isObject(one) && typeof one.text === "string" && !one.done) return one.text;
  if (typeof one !== "string" && typeof one !== "number") return one;
  const word = String(one).trim().toLowerCase();
  if (type === "string") return schema.enum?.find((choice) => plain(choice) === plain(word)) ?? String(one);
  if ((type === "integer" || type === "number") && NUMBER.test(word)) return Number(word);
  return type === "boolean" ? (FLAGS.get(word) ?? one) : one;
}

/** An empty value means that the field was not given. What has no clear meaning is left for the check to refuse. */
export function readArguments(given: object, { properties = {}, required = [] }: Advertised): Record<string, unknown> {
  const fields = new Map(Object.keys(properties).map((field) => [plain(field), field]));
  const filled = Object.entries(unquoted(given) as object).filter(([, sent]) => !isEmpty(sent));
  const taken = new Set(filled.map(([name]) => name));
  const entries = filled.flatMap(([name, sent]) => {
    const field = fields.get(plain(name)) ?? fields.get(OTHER_NAMES.get(plain(name)) ?? "");
    // Of two names for one field, the second is refused as unknown.
    if (field === undefined || (field !== name && taken.has(field))) return [[name, sent]];
    taken.add(field);
    const schema = properties[field] as Advertised;
    if (!required.includes(field) && isQuotedNull(sent, schema)) return [];
    const value = asAdvertised(sent, field, schema);
    return isEmpty(value) || (NEVER_ZERO.includes(field) && String(value) === "0") ? [] : [[field, value]];
  });
  return Object.fromEntries(entries);
}
