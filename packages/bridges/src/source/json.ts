import { LIMITS, OpenMatesError } from "@openmates/sdk";
import { visit } from "jsonc-parser";
import { isObject } from "./fields.ts";
import { checkCount } from "./files.ts";
import { badRecord, type ImportFormat } from "./record.ts";

/** A JSON value, and where it stood. */
export interface Item {
  place: string;
  value: unknown;
}

function parseLine(line: string): unknown {
  // Taskwarrior before 2.4 ends each line with a comma.
  return JSON.parse(line.replace(/,$/, ""));
}

function isWholeObject(line: string): boolean {
  try {
    return isObject(parseLine(line));
  } catch {
    return false;
  }
}

/** Stops counting once it is past `most`. */
function countMatches(text: string, pattern: RegExp, most: number): number {
  let count = 0;
  while (count <= most && pattern.test(text)) count++;
  return count;
}

/** Parsing takes many times the size of tiny values, so they are counted first. Lines are counted elsewhere. */
function checkValues(text: string): void {
  const isArray = /^\s*\[/.test(text);
  let [depth, brackets, commas, items, inText] = [0, 0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    // No text goes on past its line, so one bad line hides nothing of the next.
    if (character === '"' || character === "\n") inText = character === '"' && !inText;
    else if (inText) at += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if (character === "[" || character === "{") {
      depth++;
      checkCount(++brackets, LIMITS.importBrackets, "opening brackets");
    } else if (character === ",") {
      checkCount(++commas, LIMITS.importCommas, "commas");
      if (isArray && depth === 1) checkCount(++items, LIMITS.importRecords, "items");
    }
  }
}

/** `JSON.parse` names no place for most faults, so a slower parser looks for it. */
function placeOfFault(text: string): string {
  let place = "the top of the file";
  const onError = (_code: number, _offset: number, _length: number, line: number, column: number): never => {
    place = `line ${line + 1}, column ${column + 1}`;
    throw new SyntaxError(place);
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // It stops at the first fault, or where nesting outgrows the stack.
  }
  return place;
}

/** The items of an array, the objects of a file with one to a line, or a lone object. */
export function parseItems(text: string): Item[] {
  if (text.length > LIMITS.importRecords) checkValues(text);
  let place = "the top of the file";
  try {
    if (!isWholeObject(/\{.*/.exec(text)?.[0].trim() ?? "") || !/^\s*\{/.test(text)) {
      const value: unknown = JSON.parse(text);
      return Array.isArray(value)
        ? value.map((it, at) => ({ place: `item ${at + 1}`, value: it }))
        : [{ place, value }];
    }
    checkCount(countMatches(text, /\r\n?|\n/g, LIMITS.importRecords), LIMITS.importRecords, "lines");
    return text.split(/\r\n?|\n/).flatMap((line, at) => {
      place = `line ${at + 1}`;
      return line.trim() ? [{ place, value: parseLine(line.trim()) }] : [];
    });
  } catch (error) {
    if (error instanceof OpenMatesError) throw error;
    const { message } = error as SyntaxError;
    if (!place.startsWith("line")) place = placeOfFault(text);
    return badRecord(place, `this is not valid JSON (${message.replace(/\s+/g, " ")}).`);
  }
}

function recogniseObject(value: Record<string, unknown>): ImportFormat | undefined {
  if (value.format === "openmates" || "task_id" in value) return "openmates";
  if (Array.isArray(value.tasks)) return value.tasks[0]?.task_id || "complete" in value ? "openmates" : "taskmaster";
  if (Object.values(value).some((tag) => isObject(tag) && Array.isArray(tag.tasks))) return "taskmaster";
  if ("uuid" in value) return "taskwarrior";
  if ("number" in value || /\/issues\/\d+$/.test(String(value.url))) return "github";
  return "id" in value && "title" in value ? "beads" : undefined;
}

export function recogniseJson(items: Item[]): ImportFormat | undefined {
  for (const { value } of items) {
    const format = isObject(value) && recogniseObject(value);
    if (format) return format;
  }
  return undefined;
}
