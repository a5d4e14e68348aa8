// Finds the tasks that a table's cell names, by id, address or title.

import type { Warnings } from "../text/warnings.ts";
import { keepExtra } from "./links.ts";
import { quoted, type SourceTask } from "./record.ts";

/** A title in a list may hold this many commas. */
const MOST_COMMAS = 8;

/** Planning tools write "finish to start" and a lag after a predecessor's id, as in `12FS+2 days`. */
const ID_MARKS = /^#|(?<=^\d+) ?FS(?: ?[+-].*)?$/;

/** A spreadsheet may save the id 12 as 12.0 or 1.2E+01. */
export function plainId(text: string): string {
  const id = text.normalize("NFKC");
  return /^\d+\.0$|^\d(\.\d+)?e\+\d+$/i.test(id) ? String(Number(id)) : id;
}

const plainSpaces = (text: string): string => text.replace(/\s+/g, " ").trim();

export class TaskNames {
  /** Null for a title that several tasks share. */
  readonly #keys = new Map<string, string | null>();
  readonly #warnings: Warnings;

  constructor(tasks: { task: SourceTask; otherNames: string[] }[], warnings: Warnings) {
    this.#warnings = warnings;
    for (const { task } of tasks) {
      const title = plainSpaces(task.title);
      this.#keys.set(title, this.#keys.has(title) ? null : task.key);
    }
    for (const { task, otherNames } of tasks)
      for (const name of otherNames) this.#keys.set(plainSpaces(name), task.key);
    for (const { task } of tasks) if (task.id) this.#keys.set(plainSpaces(task.id), task.key);
  }

  #find(typed: string): string | null | undefined {
    const name = plainSpaces(typed);
    if (this.#keys.has(name)) return this.#keys.get(name);
    // Airtable puts quotes around a title that holds a comma.
    const bare = /^".*"$/s.test(name) ? name.slice(1, -1).replaceAll('""', '"') : name.replace(ID_MARKS, "");
    return this.#keys.get(plainId(bare));
  }

  isShared(name: string): boolean {
    return this.#find(name) === null;
  }

  /** The key of the one task that `name` means. A name that is not in the table stays as it is. */
  one(from: SourceTask, name: string): string | undefined {
    const key = this.#find(name);
    if (key !== null) return key ?? (name.trim() || undefined);
    keepExtra(from, "ambiguous links", name.trim());
    this.#warnings.add("Links to a title that several tasks share are kept as text", quoted(name.trim()));
    return undefined;
  }

  /** A title may hold the separators too, so the longest run of pieces that names a task is taken. */
  several(from: SourceTask, cell: string): string[] {
    const pieces = this.#find(cell) === undefined ? cell.split(/(?<=[,;\n])/) : [cell];
    const keys: string[] = [];
    for (let start = 0, end = 0; start < pieces.length; start = end) {
      const name = () => {
        const text = pieces.slice(start, end).join("");
        return pieces.length > 1 || this.#find(text) === undefined ? text.replace(/[,;\n]$/, "") : text;
      };
      end = Math.min(pieces.length, start + 1 + MOST_COMMAS);
      while (end > start + 1 && this.#find(name()) === undefined) end--;
      const key = this.one(from, name());
      if (key) keys.push(key);
    }
    return keys;
  }
}
