import { fail, LIMITS, OpenMatesError } from "@openmates/sdk";
import { type CsvError, parse } from "csv-parse/sync";
import { COLUMNS, keyword } from "../text/words.ts";
import { Fields, Header, type Reading, tidy } from "./fields.ts";
import { checkCount } from "./files.ts";
import { hasGroups, isAlone, isSubitemHeader, joinGroups } from "./groups.ts";
import { badRecord, type ImportFormat, quoted } from "./record.ts";

export interface Table {
  header: Header;
  /** The rows below the header, without the empty ones. Numbered as a spreadsheet shows them. */
  rows: {
    number: number;
    cells: string[] /** The number of its parent's row, where the layout shows that. */;
    parent?: number;
  }[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_ABOVE_HEADER = 20;
const KNOWN_COLUMNS = new Set<string>([...Object.values(COLUMNS).flat(), "type", "indent", "date"]);
const DATE_COLUMNS = (["due", "end", "start", "begin", "created", "updated", "closed", "done"] as const).flatMap(
  (field) => COLUMNS[field],
);
/** The apostrophe that an export puts before a cell so that it is not taken for a formula. */
const FORMULA_GUARD = /^'(?=[\t\r]|[\s\p{Cc}]*[=+\-@＝＋－＠])/u;
export const NOTION_PAGE = /%20[0-9a-f]{32}\.(?:md|html)\)|\(https:\/\/(?:www\.|app\.)?notion\.(?:so|com)\//;

function parseRows(text: string, delimiter: string, sampleOnly: boolean): Table["rows"] {
  const rows: Table["rows"] = [];
  parse(text, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    ...(sampleOnly && { to: ROWS_ABOVE_HEADER, skip_records_with_error: true }),
    // Empty rows are dropped as they come, so that a file of nothing else takes no memory.
    skip_empty_lines: true,
    on_record(cells, { records, empty_lines }) {
      if (cells.some((cell) => cell.trim()) && !isNoRow(cells)) rows.push({ number: records + empty_lines, cells });
      checkCount(rows.length, LIMITS.importRecords, "rows");
      return null;
    },
  });
  return rows;
}

/** The header is the row, under any delimiter, with the most names that we know, and failing that the fullest. */
function findHeader(text: string): { delimiter: string; at: number } {
  let best = { delimiter: ",", at: 0, score: -1, cells: [] as string[] };
  for (const delimiter of DELIMITERS) {
    parseRows(text.slice(0, 2 ** 16), delimiter, true).forEach(({ cells }, at) => {
      const known = new Set(cells.map(keyword).filter((word) => KNOWN_COLUMNS.has(word))).size;
      // A row that knows no more names than an earlier one, and is no wider, is data.
      const score = known * 10_000 + cells.filter((cell) => cell.trim()).length;
      if (score > best.score && !isSubitemHeader(cells, best.cells)) best = { delimiter, at, score, cells };
    });
  }
  return best;
}

/** A spreadsheet's footer: a word for the sum, and beside it nothing but figures. */
function isTotals(cells: string[]): boolean {
  const [label = "", ...figures] = cells.filter((cell) => cell.trim());
  const isLabel = /^(?:(?:grand|sub)?totals?|sum)$/.test(keyword(label));
  return cells.length > 1 && isLabel && figures.every((cell) => /^[^\p{L}]*$|^=/u.test(cell));
}

/** Excel's hint of the delimiter, or the fence around a table that was pasted from a chat. */
const isNoRow = (cells: string[]): boolean => cells.length <= 2 && /^(sep=|```\w*$)/.test(cells[0] ?? "");

/** Exports that were joined into one file repeat their header. */
function belowHeader(all: Table["rows"], at: number): Table {
  const names = all[at]?.cells ?? [];
  const isHeader = (cells: string[]) => names.length > 1 && names.every((name, column) => name === cells[column]);
  const rows = all.slice(at + 1).filter(({ cells }) => !isHeader(cells));
  return { header: new Header(names.map(tidy)), rows };
}

export function parseTable(text: string, { dates, warnings }: Reading): Table {
  const { delimiter, at } = findHeader(text);
  let all: Table["rows"];
  try {
    all = parseRows(text, delimiter, false);
  } catch (error) {
    if (error instanceof OpenMatesError) throw error;
    const { code, message, records, empty_lines } = error as CsvError;
    const problem = code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is never closed. Is the file cut short?" : message;
    return badRecord(`row ${Number(records) + Number(empty_lines) + 1}`, problem);
  }
  const isGrouped = hasGroups(all, at);
  for (const { cells } of all.slice(0, isGrouped && isAlone(all[at - 1]?.cells) ? at - 1 : at)) {
    const text = cells.filter((cell) => cell.trim()).join(" ");
    warnings.add("Rows above the header were left out", quoted(text));
  }
  const { header, rows } = isGrouped ? joinGroups(all, at, warnings) : belowHeader(all, at);
  for (const row of rows) {
    const { number, cells } = row;
    if (cells.slice(header.names.length).some((cell) => cell.trim())) {
      const counts = `it has ${cells.length} cells, but the header has ${header.names.length}`;
      badRecord(`row ${number}`, `${counts}. Put quotes around text that holds ${quoted(delimiter)}.`);
    }
    row.cells = cells.map((cell) => cell.replace(FORMULA_GUARD, ""));
  }
  const last = rows.at(-1);
  if (last && isTotals(last.cells)) {
    warnings.add("A last row of totals was left out", `row ${last.number}`);
    rows.pop();
  }
  const dateColumns = [...DATE_COLUMNS, "date"].flatMap((name) => header.find(name) ?? []);
  dates.learnOrder(dateColumns.flatMap((column) => rows.map(({ cells }) => cells[column] ?? "")));
  return { header, rows };
}

export function rowFields({ header, rows }: Table, reading: Reading): Fields[] {
  return rows.map(({ number, cells }) => new Fields(`row ${number}`, header, cells, reading));
}

export function requireColumn({ header }: Table, names: readonly string[]): void {
  if (header.find(names)) return;
  const found = quoted(header.names.join(", "));
  fail("INVALID_INPUT", `Nothing was imported. The table needs a column named "${names[0]}", but has ${found}.`);
}

export function recogniseTable({ header, rows }: Table, path: string): ImportFormat {
  const has = (...names: string[]) => names.every((name) => header.find(name));
  if (has("summary", "issuekey") || has("summary", "issueid") || has("issuekey", "issuetype")) return "jira";
  if (has("type", "content") && header.find(["indent", "datelang"])) return "todoist";
  if (has("id", "team") && header.find(["cyclenumber", "parentissue", "triaged"])) return "linear";
  const linksToPages = () =>
    rows.some(({ cells }) => cells.some((cell) => cell.endsWith(")") && NOTION_PAGE.test(cell)));
  const hasOwnIds = header.find(COLUMNS.id) !== undefined;
  return /[0-9a-f]{32}(_all)?\.csv$/i.test(path) || (!hasOwnIds && linksToPages()) ? "notion" : "csv";
}
