import type { Status } from "@openmates/sdk";
import type { Warnings } from "../text/warnings.ts";
import { keyword, PRIORITY_WORDS, STATUS_WORDS } from "../text/words.ts";
import type { Dates, Written } from "./dates.ts";
import type { Milestones } from "./milestones.ts";
import { badRecord, quoted, type SourceTask, type When } from "./record.ts";

/** What the records of one source share. */
export interface Reading {
  dates: Dates;
  milestones: Milestones;
  warnings: Warnings;
}

/** A field's name as a keyword, or the names that it may go by. */
export type Names = string | readonly string[];

/** The names of a table's columns or an object's keys. A name may repeat. */
export class Header {
  readonly names: string[];
  /** By position, whether a reader has looked at that column. */
  readonly asked: boolean[] = [];
  readonly #positions = new Map<string, number[]>();

  constructor(names: string[]) {
    this.names = names;
    names.forEach((name, position) => {
      const word = keyword(name);
      const known = this.#positions.get(word);
      if (known) known.push(position);
      else this.#positions.set(word, [position]);
    });
  }

  /** Where the first of these names that the header has stands. */
  find(names: Names): number[] | undefined {
    if (typeof names === "string") return this.#positions.get(names);
    for (const name of names) if (this.#positions.has(name)) return this.#positions.get(name);
    return undefined;
  }
}

/** The same text, whichever system saved it. */
export function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").normalize("NFC").trim();
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

/** One row or object. It remembers what was read, so that `rest` can keep everything else. */
export class Fields {
  readonly place: string;
  readonly #header: Header;
  readonly #values: unknown[];
  readonly #reading: Reading;
  readonly #taken: boolean[] = [];

  constructor(place: string, header: Header, values: unknown[], reading: Reading) {
    this.place = place;
    this.#header = header;
    this.#values = values;
    this.#reading = reading;
  }

  static of(place: string, value: unknown, reading: Reading): Fields {
    if (!isObject(value)) badRecord(place, `expected an object, but found ${quoted(value)}.`);
    return new Fields(place, new Header(Object.keys(value)), Object.values(value), reading);
  }

  /** Leaves a field for `rest` although it was read. */
  keep(names: Names): void {
    for (const position of this.#header.find(names) ?? []) this.#taken[position] = false;
  }

  /** The field's value, whatever its type. A repeat of its column is left for `rest`. */
  raw(names: Names): unknown {
    const position = this.#header.find(names)?.find((at) => !isEmpty(this.#values[at]));
    if (position === undefined) return undefined;
    this.#taken[position] = this.#header.asked[position] = true;
    return this.#values[position];
  }

  text(names: Names): string | undefined {
    const value = this.raw(names);
    return value === undefined ? undefined : this.#asText(value, names);
  }

  /** Reads a field and still leaves it for `rest`. */
  peek(names: Names): string | undefined {
    const text = this.text(names);
    this.keep(names);
    return text;
  }

  required(names: Names): string {
    return this.text(names) ?? badRecord(this.place, `${this.#name(names)} is missing or empty.`);
  }

  /** The values of a repeated column, or the items of an array. */
  items(names: Names): unknown[] {
    return (this.#header.find(names) ?? []).flatMap((position) => {
      this.#taken[position] = this.#header.asked[position] = true;
      return isEmpty(this.#values[position]) ? [] : this.#values[position];
    });
  }

  texts(names: Names, separator?: RegExp): string[] {
    const texts = this.items(names).map((item) => this.#asText(item, names));
    return (separator ? texts.flatMap((text) => text.split(separator).map(tidy)) : texts).filter(Boolean);
  }

  objects(name: string): Fields[] {
    return this.items(name).map((item, at) => Fields.of(`${this.place}, ${name} ${at + 1}`, item, this.#reading));
  }

  date(names: Names): Written | undefined {
    // The end of a range is the date that counts, and the whole range is kept.
    const parts = this.text(names)?.split("→");
    if (!parts) return undefined;
    if (parts.length > 1) this.keep(names);
    const { dates } = this.#reading;
    const end = parts.at(-1)?.trim() ?? "";
    const sameDay = parts.length > 1 && /^\d\d?:/.test(end) && dates.read(parts[0]?.trim() ?? "", this.place)?.day;
    return (
      dates.read(sameDay ? `${sameDay} ${end}` : end, this.place) ??
      badRecord(this.place, `${this.#name(names)} is ${quoted(end)}, which is not a date. Write it like 2027-03-14.`)
    );
  }

  instant(names: Names, zone?: string): number | undefined {
    const written = this.date(names);
    return written && this.#reading.dates.instant(written, this.place, zone);
  }

  /** Gives a task the times at which it was created, last updated and closed. */
  readTimes(task: SourceTask, created: Names, updated: Names, closed: Names, zone?: string): void {
    task.createdAt = this.instant(created, zone);
    task.updatedAt = this.instant(updated, zone);
    task.closedAt = this.instant(closed, zone);
  }

  /** A day, unless the source gives a time of day. Spreadsheets and trackers write a bare day as its midnight. */
  when(names: Names): When | undefined {
    const written = this.date(names);
    const isDay = written?.clock === undefined || (written.clock === 0 && written.offset === undefined);
    return isDay ? written?.day : this.#reading.dates.instant(written, this.place);
  }

  /** The source's own word is kept unless it is ours. */
  status(names: Names, otherwise: Status = "todo"): Status {
    const text = this.text(names);
    if (text === undefined) return otherwise;
    const status = STATUS_WORDS.get(keyword(text));
    if (!status) {
      this.#reading.warnings.add(`Unknown statuses became ${otherwise}, and are kept on their tasks`, quoted(text));
    }
    if (!status || keyword(status) !== keyword(text)) this.keep(names);
    return status ?? otherwise;
  }

  /** @param numbered - The priority that each of the source's numbers stands for. */
  priority(names: Names, numbered: Record<number, number> = {}): number {
    const text = this.text(names);
    if (text === undefined) return 0;
    const priority = numbered[Number(text.normalize("NFKC"))] ?? PRIORITY_WORDS.get(keyword(text));
    if (priority !== undefined) return priority;
    this.keep(names);
    this.#reading.warnings.add(
      "Priorities other than low, medium, high and urgent became none, and are kept on their tasks",
      quoted(text),
    );
    return 0;
  }

  /** Every filled field that was not read. A repeated column gives a list. */
  rest(): Record<string, unknown> {
    const rest = new Map<string, unknown[]>();
    this.#values.forEach((value, position) => {
      if (this.#taken[position] || isEmpty(value)) return;
      const name = this.#header.names[position] || `Column ${position + 1}`;
      rest.set(name, [...(rest.get(name) ?? []), typeof value === "string" ? tidy(value) : value]);
    });
    return Object.fromEntries(Array.from(rest, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
  }

  #asText(value: unknown, names: Names): string {
    if (typeof value === "object") badRecord(this.place, `${this.#name(names)} should be text, not ${quoted(value)}.`);
    return tidy(String(value));
  }

  #name(names: Names): string {
    const position = this.#header.find(names)?.[0];
    return quoted(position === undefined ? [names].flat()[0] : this.#header.names[position]);
  }
}
