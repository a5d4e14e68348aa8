import type { BoardColumn } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { table } from "../terminal/table.ts";
import { line } from "../terminal/text.ts";
import { idOf, STATUS_COLOURS } from "./tasks.ts";

const NARROWEST_COLUMN = 28;

function cards({ tasks, total }: BoardColumn): string[] {
  const shown = tasks.map((task) => `${task.project ? `${task.project} ` : ""}${idOf(task)} ${task.title}`);
  return total > tasks.length ? [...shown, `… and ${total - tasks.length} more`] : shown;
}

/** Columns side by side, in as many bands as the terminal needs. In a pipe, one under the other. */
export async function board(all: BoardColumn[], cli: Cli): Promise<string> {
  const { out } = cli;
  const columns = all.filter(({ total }) => total > 0);
  if (columns.length === 0)
    return `The board is empty. Add a task with: ${cli.command("tasks.create", { title: null })}`;
  const heading = ({ status, total }: BoardColumn): string => `${status.toUpperCase().replace("_", " ")} (${total})`;
  if (!out.isTerminal) {
    return columns.map((column) => [heading(column), ...cards(column).map(line)].join("\n  ")).join("\n\n");
  }
  const perBand = Math.max(1, Math.floor(out.width / NARROWEST_COLUMN));
  const bands: string[] = [];
  for (let start = 0; start < columns.length; start += perBand) {
    const band = columns.slice(start, start + perBand).map((column) => ({ column, texts: cards(column) }));
    const rows = Array.from({ length: Math.max(...band.map(({ texts }) => texts.length)) }, (_, row) => row);
    const layout = band.map(({ column, texts }) => ({
      heading: heading(column),
      text: (row: number) => texts[row],
      colour: () => STATUS_COLOURS[column.status],
      least: 12,
    }));
    bands.push(await table(out, rows, layout));
  }
  return bands.join("\n\n");
}
