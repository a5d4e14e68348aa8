import { isWanted, milliseconds, printTable } from "../harness.ts";
import type { Row } from "./row.ts";
import { RELAYS, type RelayKind, Scene } from "./scene.ts";

export const SINGLE_TASK_LIMIT = 2.5;
/** How far a time may pass what its job allows before that counts as growth. */
const GROWTH_MARGIN = { flat: 1.5, linear: 1.3 };

export interface Figure {
  ms: number;
  /** Over `node -e 0` at the time, for a whole command. */
  ratio?: number;
}

export interface Grid {
  title: string;
  rows: Row[];
  sizes: number[];
  /** By default both, or those that `RELAYS` names. */
  relays?: RelayKind[];
  measure(row: Row, scene: Scene): Promise<Figure>;
  /** Growth by less than this is noise. */
  noiseMs: number;
  lastColumn?: { heading: string; cell(row: Row): string | number | undefined };
}

interface Cell extends Figure {
  relay: RelayKind;
  size: number;
}

const count = (size: number): string => size.toLocaleString("en");

function isOverLimit({ job }: Row, { ratio = 0 }: Figure): boolean {
  return job === "task" && ratio > SINGLE_TASK_LIMIT;
}

/** Compares the two largest sizes. A command is compared by its ratio, which does not drift with the machine. */
export function outgrowsJob({ job }: Pick<Row, "job">, small: Cell, large: Cell, noiseMs: number): boolean {
  const isFlat = job === "task" || job === "fixed";
  const allowed = isFlat ? GROWTH_MARGIN.flat : (GROWTH_MARGIN.linear * large.size) / small.size;
  const growth = (large.ratio ?? large.ms) / (small.ratio ?? small.ms);
  return growth > allowed && large.ms - small.ms > noiseMs;
}

function missesOf(row: Row, cells: Cell[], noiseMs: number): Map<Cell, string> {
  const misses = new Map<Cell, string>();
  for (const relay of RELAYS) {
    const [large, small] = cells.filter((cell) => cell.relay === relay).sort((a, b) => b.size - a.size);
    if (small && large && outgrowsJob(row, small, large, noiseMs)) {
      misses.set(large, `${milliseconds(small.ms)} → ${milliseconds(large.ms)} ms (${relay})`);
    }
  }
  return misses;
}

function print({ title, sizes, noiseMs, lastColumn }: Grid, results: Map<Row, Cell[]>, relays: RelayKind[]): void {
  const columns = relays.flatMap((relay) => sizes.map((size) => ({ relay, size })));
  const [grown, slow]: [string[], string[]] = [[], []];
  const lines = [...results].map(([row, cells]) => {
    const growth = missesOf(row, cells, noiseMs);
    if (growth.size > 0) grown.push(`\`${row.name}\` ${[...growth.values()].join(", ")}`);
    const over = cells.filter((cell) => isOverLimit(row, cell));
    const worst = Math.max(...over.map(({ ratio = 0 }) => ratio)).toFixed(1);
    const where = [...new Set(over.map(({ relay }) => relay))].join(" and ");
    if (over.length > 0) slow.push(`\`${row.name}\` ${worst}× (${where})`);
    const texts = columns.map(({ relay, size }) => {
      const cell = cells.find((own) => own.relay === relay && own.size === size);
      if (!cell) return row.shared && relay === "embedded" ? "–" : "**failed**";
      const text = `${milliseconds(cell.ms)}${row.job === "task" && cell.ratio ? ` (${cell.ratio.toFixed(1)}×)` : ""}`;
      return growth.has(cell) || over.includes(cell) ? `**${text}**` : text;
    });
    return [`\`${row.name}\``, row.job, ...texts, ...(lastColumn ? [lastColumn.cell(row)] : [])];
  });
  const headings = columns.map(({ relay, size }) => (size === sizes[0] ? `${relay}: ${count(size)}` : count(size)));
  printTable(title, ["", "job", ...headings, ...(lastColumn ? [lastColumn.heading] : [])], lines);
  if (sizes.length > 1) {
    const [to, from] = sizes.toSorted((a, b) => b - a).map(count);
    console.log(`\nGrows faster than its job from ${from} to ${to} tasks: ${grown.join("; ") || "none"}.`);
  }
  if ([...results.values()].flat().some(({ ratio }) => ratio)) {
    console.log(
      `\nSingle-task commands above ${SINGLE_TASK_LIMIT}× \`node -e 0\`, at worst: ${slow.join("; ") || "none"}.`,
    );
  }
}

/** Measures each row on both relays at each size, and prints one table. A row that fails fails the run, at its end. */
export async function runGrid(grid: Grid): Promise<void> {
  const rows = grid.rows.filter(({ name, operation = name, job }) => isWanted(name, operation, job));
  const relays = grid.relays ?? RELAYS.filter((relay) => process.env.RELAYS?.split(",").includes(relay) ?? true);
  const results = new Map(rows.map((row): [Row, Cell[]] => [row, []]));
  const failures: string[] = [];
  if (rows.length === 0) return;
  for (const size of grid.sizes) {
    for (const relay of relays) {
      const scene = await Scene.open(relay, size);
      for (const row of rows.filter(({ shared }) => !shared || scene.relay)) {
        try {
          results.get(row)?.push({ relay, size, ...(await grid.measure(row, scene)) });
          await scene.deleteMadeTasks();
        } catch (error) {
          failures.push(`${row.name} (${relay}, ${count(size)} tasks): ${(error as Error).message}`);
        }
      }
      await scene.close();
    }
  }
  print(grid, results, relays);
  if (failures.length > 0) throw new Error(`These failed:\n${failures.join("\n")}`);
}
