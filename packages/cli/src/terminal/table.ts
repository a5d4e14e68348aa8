import type { Colour, Output } from "./output.ts";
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
const BLANK_END = /(?:^|\s)$/m;

/** Takes cells from the widest column that can spare them, then drops the columns that can go, until a row fits. */
function fit(widths: number[], columns: { least?: number }[], available: number): void {
  const excess = (): number =>
    widths.reduce((sum, width) => sum + (width && width + GAP.length), -GAP.length) - available;
  const spare = (index: number): number =>
    (widths[index] as number) - Math.max(NARROWEST, columns[index]?.least ?? Number.POSITIVE_INFINITY);
  while (excess() > 0) {
    const widest = widths.reduce((best, _, index) => (spare(index) > spare(best) ? index : best), 0);
    const droppable = widths.findLastIndex((width, index) => width > 0 && columns[index]?.least === 0);
    const last = widths.findLastIndex((width, index) => width > NARROWEST && columns[index]?.least !== undefined);
    if (spare(widest) > 0) widths[widest] = (widths[widest] as number) - 1;
    else if (droppable >= 0) widths[droppable] = 0;
    else if (last >= 0) widths[last] = (widths[last] as number) - 1;
    else return;
  }
}

function longestOf(cells: string[]): number {
  let longest = 0;
  for (let row = 0; row < cells.length; row++) longest = Math.max(longest, (cells[row] as string).length);
  return longest;
}

/** Some rows of one column. Their cells are kept as one string, which is far cheaper to check and to hold. */
interface Batch {
  /** A cell on each line. */
  text: string;
  longest: number;
  colours: (Colour | undefined)[] | undefined;
}

/** Rows under headings, fitted to the terminal. Columns that are empty throughout are left out. */
export class Table<Row> {
  rowCount = 0;
  readonly #out: Output;
  readonly #columns: { column: Column<Row>; batches: Batch[] }[];

  constructor(out: Output, columns: Column<Row>[]) {
    this.#out = out;
    this.#columns = columns.map((column) => ({ column, batches: [] }));
  }

  add(rows: Row[]): this {
    if (rows.length === 0) return this;
    this.rowCount += rows.length;
    for (const { column, batches } of this.#columns) {
      let cells = rows.map((row) => column.text(row) ?? "");
      const whole = cells.join("");
      if (line(whole) !== whole) cells = cells.map(line);
      const colours = this.#out.isTerminal ? rows.map((row) => column.colour?.(row)) : undefined;
      if (whole) batches.push({ text: cells.join("\n"), longest: longestOf(cells), colours });
      else batches.push({ text: "\n".repeat(rows.length - 1), longest: 0, colours });
    }
    return this;
  }

  async render(): Promise<string> {
    return [...(await this.parts())].join("\n");
  }

  /** A batch's lines at a time, so that a long table is never one string. */
  async parts(): Promise<Iterable<string>> {
    const out = this.#out;
    const filled = this.#columns
      .filter(({ batches }) => batches.some(({ longest }) => longest > 0))
      .map(({ column: { heading, least }, batches }) => {
        const top: Batch = { text: heading, longest: heading.length, colours: ["bold"] };
        return { least, batches: [top, ...batches] };
      });
    // In a pipe nothing follows the last column or limits it, so it is never measured.
    const measured = out.isTerminal ? filled : filled.slice(0, -1);
    const ruler = await rulerFor(measured.flatMap(({ batches }) => batches.map(({ text }) => text)));
    const widest = ({ text, longest }: Batch): number =>
      ruler.isPlain ? longest : text.split("\n").reduce((most, cell) => Math.max(most, ruler.width(cell)), 0);
    const widths = measured.map(({ batches }) => Math.max(...batches.map(widest)));
    if (out.isTerminal) fit(widths, filled, out.width);

    const shown = filled.flatMap(({ batches }, index) => {
      const width = widths[index] ?? Number.POSITIVE_INFINITY;
      return width === 0 ? [] : { batches, width, paddings: [] as string[] };
    });

    /** Cells and what follows each are joined once, because adding them up line by line makes far more garbage. */
    function linesOf(batch: number): string {
      const step = 2 * shown.length;
      let pieces: string[] = [];
      for (const [index, { batches, width, paddings }] of shown.entries()) {
        const { text, colours } = batches[batch] as Batch;
        const cells = out.isTerminal ? text.split("\n").map((cell) => ruler.shorten(cell, width)) : text.split("\n");
        if (index === 0) pieces = new Array(cells.length * step).fill("\n");
        const isLast = index === shown.length - 1;
        for (let row = 0, at = 2 * index; row < cells.length; row++, at += step) {
          const cell = cells[row] as string;
          pieces[at] = colours ? out.paint(colours[row], cell) : cell;
          if (isLast) continue;
          const used = ruler.isPlain ? cell.length : ruler.width(cell);
          pieces[at + 1] = paddings[used] ??= " ".repeat(width - used) + GAP;
        }
      }
      pieces.pop();
      const lines = pieces.join("");
      if (!BLANK_END.test(shown.at(-1)?.batches[batch]?.text ?? "")) return lines;
      return lines
        .split("\n")
        .map((own) => own.trimEnd())
        .join("\n");
    }
    return (function* () {
      for (const batch of (filled[0]?.batches ?? []).keys()) yield linesOf(batch);
    })();
  }
}

export function table<Row>(out: Output, rows: Row[], columns: Column<Row>[]): Promise<string> {
  return new Table(out, columns).add(rows).render();
}
