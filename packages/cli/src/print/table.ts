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

/** Rows under headings, fitted to the terminal. Columns that are empty throughout are left out. */
export async function table<Row>(out: Output, allColumns: Column<Row>[], rows: Row[]): Promise<string> {
  const filled = allColumns
    .map((column) => ({ column, cells: rows.map((row) => line(column.text(row) ?? "")) }))
    .filter(({ cells }) => cells.some(Boolean));
  // In a pipe nothing follows the last column or limits it, so it is never measured.
  const measured = out.isTerminal ? filled : filled.slice(0, -1);
  const ruler = await rulerFor(measured.flatMap(({ cells }) => cells));
  const widths = measured.map(({ column, cells }) =>
    cells.reduce((most, cell) => Math.max(most, ruler.width(cell)), column.heading.length),
  );
  if (out.isTerminal)
    fit(
      widths,
      filled.map(({ column }) => column.least),
      out.width,
    );

  const lines: string[] = new Array(rows.length + 1).fill("");
  for (const [index, { column, cells }] of filled.entries()) {
    const width = widths[index];
    if (width === 0) continue;
    const cell = (text: string, colour: Colour | undefined): string => {
      if (width === undefined) return text;
      const shown = out.isTerminal ? ruler.shorten(text, width) : text;
      return out.paint(colour, shown) + " ".repeat(width - ruler.width(shown)) + GAP;
    };
    lines[0] += cell(column.heading, "bold");
    for (let row = 0; row < rows.length; row++) {
      lines[row + 1] += cell(cells[row] as string, out.isTerminal ? column.colour?.(rows[row] as Row) : undefined);
    }
  }
  return lines.map((text) => text.trimEnd()).join("\n");
}
