import { CHROMIUM } from "../chromium.ts";
import { type BenchOptions, EMPTY_NODE, median, timeRun } from "../harness.ts";
import { boardRows } from "./board/rows.ts";
import { cliRows, roundTrips } from "./cli.ts";
import { type Figure, type Grid, runGrid, SINGLE_TASK_LIMIT } from "./grid.ts";
import { mcpRows } from "./mcp.ts";
import type { Row } from "./row.ts";
import type { Scene } from "./scene.ts";
import { sdkRows } from "./sdk.ts";

/** A row takes no further turn after this long, preparation included. */
const ROW_MS = 120;
const FEWEST_TURNS = 3;
/** One turn says enough of a row that is this slow. */
const SLOW_MS = 700;
const INSTANT_MS = 70;
/** How many of the latest runs of `node -e 0` a command is compared with. */
const POOLED = 21;
/** A ratio within this share of the limit gets further turns. */
const CLOSE = 0.08;

/** Up to `most` turns, and fewer of a slow row. */
async function takeTurns(row: Row, scene: Scene, most: number): Promise<number[]> {
  const [times, begun] = [[await row.turn(scene)], performance.now()];
  const isEnough = (): boolean =>
    median(times) > SLOW_MS || (times.length >= FEWEST_TURNS && performance.now() - begun > ROW_MS);
  while (!row.once && times.length < most && !isEnough()) times.push(await row.turn(scene));
  return times;
}

/** The first half of the turns only warms the code up. */
function warm(turns: number): Grid["measure"] {
  return async (row, scene) => {
    const times = await takeTurns(row, scene, turns);
    return { ms: median(times.slice(Math.floor(times.length / 2))) };
  };
}

function againstNode(runs: number): Grid["measure"] {
  const pool: number[] = [];
  const figure = (times: number[]): Required<Figure> => ({
    ms: median(times),
    ratio: median(times) / median(pool.slice(-POOLED)),
  });
  return async (row, scene) => {
    do pool.push(await timeRun(EMPTY_NODE));
    while (pool.length < Math.min(runs, POOLED));
    // These have no limit to meet and are only watched for growth, so the quicker of two turns will do.
    if (row.job !== "task") return figure([Math.min(...(await takeTurns(row, scene, Math.min(runs, 2))))]);
    const times: number[] = [];
    const isClose = (): boolean => Math.abs(figure(times).ratio / SINGLE_TASK_LIMIT - 1) < CLOSE;
    while (times.length < runs && (times.length < FEWEST_TURNS || isClose())) {
      times.push(await row.turn(scene));
      pool.push(await timeRun(EMPTY_NODE));
    }
    return figure(times);
  };
}

export function benchSdk({ sizes, runs }: BenchOptions): Promise<void> {
  return runGrid({ title: "Every SDK method, warm, in ms", rows: sdkRows(), sizes, measure: warm(runs), noiseMs: 3 });
}

export function benchMcp({ sizes, runs }: BenchOptions): Promise<void> {
  const title = "Every MCP tool, warm, over stdio, in ms";
  return runGrid({ title, rows: mcpRows(), sizes, measure: warm(4 * runs - 3), noiseMs: 3 });
}

export async function benchCli({ sizes, runs }: BenchOptions): Promise<void> {
  return runGrid({
    title: "Every command, in ms: the median (and times `node -e 0`) for a single task, else the quicker of two runs",
    rows: await cliRows(),
    sizes,
    measure: againstNode(runs),
    noiseMs: 20,
    lastColumn: { heading: "round trips", cell: ({ name }) => roundTrips.get(name) },
  });
}

export async function benchActions({ sizes, runs }: BenchOptions): Promise<void> {
  if (!CHROMIUM.executablePath) return console.log("\nThe board's benchmark needs Chromium on PATH.");
  const browser = await (await import("playwright-core")).chromium.launch(CHROMIUM);
  const title = "Every action on the board, in ms: one run, or for a slow action the quicker of two";
  // A slow first turn may only have been loading code, so it gets a second.
  const measure: Grid["measure"] = async (row, scene) => {
    const first = await row.turn(scene);
    const again = runs > 1 && !row.once && first > INSTANT_MS && first < 3 * SLOW_MS;
    return { ms: again ? Math.min(first, await row.turn(scene)) : first };
  };
  await runGrid({ title, rows: boardRows(browser), sizes, measure, noiseMs: 50 }).finally(() => browser.close());
}
