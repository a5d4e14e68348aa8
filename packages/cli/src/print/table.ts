import type { Colour, Output } from "../terminal.ts";
import { line } from "./text.ts";
import { rulerFor } from "./width.ts";

export interface Column<Row> {
  heading: string;
  /** Raw text: the table makes it safe. */
  text(row: Row): string | null | undefined;
  colour?(row: Row): Colour | undefined;
  /** In a narrow terminal it may be shortened down to this many cells, or at 0 be left out. */
  least?: number;
}

const GAP = "  ";
const NARROWEST = 6;

/** Takes cells from the widest column that can spare them, then drops the columns that can go, until a row fits. */
function fit(widths: number[], least: (number | undefined)[], available: number): void {
  const excess = (): number =>
    widths.reduce((sum, width) => sum + (width && width + GAP.length), -GAP.length) - available;
  const spare = (index: number): number =>
    (widths[index] as number) - Math.max(NARROWEST, least[index] ?? Number.POSITIVE_INFINITY);
  while (excess() > 0) {
    const widest = widths.reduce((best, _, index) => (spare(index) > spare(best) ? index : best), 0);
    const droppable = widths.findLastIndex((width, index) => width > 0 && least[index] === 0);
    const last = widths.findLastIndex((width, index) => width > NARROWEST && least[index] !== undefined);
    if (spare(widest) > 0) widths[widest] = (widths[widest] as number) - 1;
    else if (droppable >= 0) widths[droppable] = 0;
    else if (last >= 0) widths[last] = (widths[last] as number) - 1;
    else return;
  }
}

interface Filled<Row> {
  column: Column<Row>;
  cells: string[];
  /** All of its cells in one text, since one test of that costs far less than a test of each. */
  whole: string;
}

function fill<Row>(column: Column<Row>, rows: Row[]): Filled<Row> {
  const cells = rows.map((row) => column.text(row) ?? "");
  const whole = cells.join("");
  return { column, cells: line(whole) === whole ? cells : cells.map(line), whole };
}

/** Rows under headings, fitted to the terminal. Columns that are empty throughout are left out. */
export async function table<Row>(out: Output, allColumns: Column<Row>[], rows: Row[]): Promise<string> {
  const filled = allColumns.map((column) => fill(column, rows)).filter(({ whole }) => whole);
  // In a pipe nothing follows the last column or limits it, so it is never measured.
  const measured = out.isTerminal ? filled : filled.slice(0, -1);
  const ruler = await rulerFor(measured.map(({ whole }) => whole));
  const widths = measured.map(({ column, cells }) =>
    cells.reduce((most, cell) => Math.max(most, ruler.width(cell)), column.heading.length),
  );
  if (out.isTerminal)
    fit(
      widths,
      filled.map(({ column }) => column.least),
      out.width,
    );
  const shown = filled.map((own, index) => ({ ...own, width: widths[index] })).filter(({ width }) => width !== 0);
  const paddings: string[] = [];

  function lineAt(row: number): string {
    let text = "";
    for (let index = 0; index < shown.length; index++) {
      const { column, cells, width } = shown[index] as (typeof shown)[number];
      let cell = row < 0 ? column.heading : (cells[row] as string);
      if (width === undefined) return text + cell;
      if (out.isTerminal) cell = ruler.shorten(cell, width);
      const spare = width - ruler.width(cell);
      if (out.isTerminal) cell = out.paint(row < 0 ? "bold" : column.colour?.(rows[row] as Row), cell);
      paddings[spare] ??= " ".repeat(spare) + GAP;
      text += cell + paddings[spare];
    }
    return text;
  }
  return Array.from({ length: rows.length + 1 }, (_, index) => lineAt(index - 1).trimEnd()).join("\n");
}
