// Reads the milestone and the estimate of one record. What cannot be read stays with its other extras.

import { LARGEST_ESTIMATE } from "@openmates/sdk";
import type { Fields, Names, Reading } from "./fields.ts";
import { quoted, type SourceMilestone, type SourceTask } from "./record.ts";

const NUMBER = /^(\d+(?:[.,]\d*)?|[.,]\d+)(e[+-]\d+)? ?(?:points?|pts?|sp)?$/;
/** `2h`, `1h 30m`, `90 min` or `PT2H`. A day is left out, since teams differ on its hours. */
const DURATION = /^(?:pt)?(?:(\d+(?:[.,]\d\d?)?) ?h(?:ours?|rs?)? ?)?(?:(\d+) ?m(?:in(?:ute)?s?)?)?$/;
const GROUPED = /^[1-9]\d{0,2}([,. ']\d{3})+$/;
const PER_HOUR = { minutes: 60, seconds: 3600, milliseconds: 3_600_000 };

const decimal = (text: string): number => Number(text.replace(",", "."));
const inHours = (hours: number): number => Math.round(hours * 100) / 100;

function parseEstimate(typed: string, unit: keyof typeof PER_HOUR | undefined): number | undefined {
  const text = typed.normalize("NFKC").toLowerCase();
  if (GROUPED.test(text)) {
    const whole = Number(text.replace(/\D/g, ""));
    // Minutes and seconds are whole, so there any mark groups digits.
    if (unit) return inHours(whole / PER_HOUR[unit]);
    if (/[ ']/.test(text)) return whole;
    // `1,500` and `1.500` could be either. `1.125` is how a program writes a fraction.
    if (text.includes(",") || text.endsWith("0")) return undefined;
  }
  const [, digits, power = ""] = NUMBER.exec(text) ?? [];
  if (digits) return unit ? inHours(decimal(digits + power) / PER_HOUR[unit]) : decimal(digits + power);
  const [, hours, minutes] = DURATION.exec(text) ?? [];
  return hours || minutes ? inHours(decimal(hours ?? "0") + Number(minutes ?? 0) / 60) : undefined;
}

/** A number stays as it is, and a time becomes hours. The source's own text is kept wherever it said more. */
export function readEstimate(
  fields: Fields,
  names: Names,
  { warnings }: Reading,
  unit?: keyof typeof PER_HOUR,
): number | undefined {
  const value = fields.raw(names);
  if (value === undefined) return undefined;
  const text = String(value).trim();
  const estimate = typeof value === "object" ? undefined : parseEstimate(text, unit);
  const fits = estimate !== undefined && estimate <= LARGEST_ESTIMATE;
  if (!fits || unit || DURATION.test(text.toLowerCase())) fields.keep(names);
  if (fits) return estimate;
  warnings.add("Estimates that are not a plain number or a time in hours are kept as text", quoted(value));
  return undefined;
}

/** Of "Sprint 9" and "Sprint 10" the later, whichever stands first. Of other names, the last. */
function latest(names: string[]): string | undefined {
  const inSeries = new Set(names.map((name) => name.replace(/\d+/g, "#"))).size === 1;
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  return (inSeries ? names.toSorted((a, b) => (padded(a) < padded(b) ? -1 : 1)) : names).at(-1);
}

interface MilestoneColumn {
  names: Names;
  /** What the record says of it besides its name. It is asked only if the milestone is taken. */
  details?(): Partial<SourceMilestone>;
  /** Turns a cell into names. */
  split?(cell: string): string[];
}

/** A task here has one milestone. The first column that is filled gives it, and the others are kept. */
export function readMilestone(task: SourceTask, fields: Fields, reading: Reading, ...columns: MilestoneColumn[]): void {
  for (const { names, details, split = (cell: string) => [cell] } of columns) {
    const cells = fields.items(names).filter((cell) => typeof cell !== "object");
    const given = cells.flatMap((cell) => split(String(cell).normalize("NFC").trim()));
    const name = latest(given);
    const isTaken = !!task.milestone;
    if (name && !isTaken) task.milestone = reading.milestones.add({ name, ...details?.() });
    if (isTaken || !task.milestone || given.length > 1) fields.keep(names);
    if (task.milestone && given.length > (isTaken ? 0 : 1))
      reading.warnings.add(
        "A task has one milestone or cycle here, so its others are kept as text",
        task.id ?? task.place,
      );
  }
}
