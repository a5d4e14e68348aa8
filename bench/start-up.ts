import { spawnSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "rolldown";
import { type BenchOptions, type Invocation, median, newUserEnv, printTable, run, scratchFolder } from "./harness.ts";

const COMMANDS = [
  ["tasks", "show", "1"],
  ["tasks", "create", "Check the retry"],
];
/** Counts hardly vary, and each takes seconds. */
const MOST_RUNS = 3;

/** The SQLite driver finds its binary only if it is patched or is left out of the bundle. */
const STAND_INS: Record<string, Plugin> = {
  "inline-sqlite-loader": {
    name: "external-sqlite",
    resolveId: { filter: { id: /^@photostructure\/sqlite$/ }, handler: (id) => ({ id, external: true }) },
  },
};

/** The build's scripts find the workspace from their own path, so they must not be bundled with the benchmark. */
const script = (name: string) => import(pathToFileURL(resolve("scripts", name)).href);

/** An empty `dist`, with the installed packages beside it. */
function newDist(): string {
  const dist = join(scratchFolder(), "dist");
  symlinkSync(resolve("node_modules"), join(dirname(dist), "node_modules"));
  return dist;
}

/** The program as it ships, and then without each thing that only makes it start sooner. */
async function builds(): Promise<Map<string, string>> {
  const { publishForNode } = await script("bundle.mjs");
  const plugins: Plugin[] = (await script("start-up-plugins.mjs")).startUpPlugins;
  const [whole, uncached] = [newDist(), newDist()];
  await publishForNode(whole, plugins);
  cpSync(whole, uncached, { recursive: true, filter: (file) => !file.endsWith(".cache") });
  const folders = new Map([
    ["as it ships", whole],
    ["without the bytecode cache", uncached],
  ]);
  for (const { name } of plugins) {
    const folder = newDist();
    await publishForNode(folder, [STAND_INS[name], ...plugins.filter((other) => other.name !== name)]);
    folders.set(`without \`${name}\``, folder);
  }
  return folders;
}

/** Unlike time, this does not depend on what else the machine does. It leaves out the kernel's work. */
function instructions({ program, args, env }: Invocation): number {
  const options = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"];
  const { stderr } = run({ program: "valgrind", args: [...options, program, ...args], env });
  return Number(/I\s+refs:\s+([\d,]+)/.exec(String(stderr))?.[1]?.replaceAll(",", ""));
}

/** What the bytecode cache and each of the build's plugins save. */
export async function benchStartUp({ runs }: BenchOptions): Promise<void> {
  if (spawnSync("valgrind", ["--version"]).error) return console.log("\nThe suite start-up needs valgrind.");
  const rows: string[][] = [];
  let shipped: number[] | undefined;
  for (const [name, folder] of await builds()) {
    const env = newUserEnv();
    const command = (words: string[]): Invocation => ({
      program: process.execPath,
      args: [join(folder, "openmates.cjs"), ...words],
      env,
    });
    run(command(["tasks", "create", "First"]));
    const counts = COMMANDS.map((words) =>
      median(Array.from({ length: Math.min(runs, MOST_RUNS) }, () => instructions(command(words)) / 1e6)),
    );
    shipped ??= counts;
    const cells = counts.map((count, index) => {
      const percent = (count / (shipped?.[index] as number) - 1) * 100;
      return count.toFixed(1) + (counts === shipped ? "" : ` (${percent < 0 ? "" : "+"}${percent.toFixed(1)}%)`);
    });
    rows.push([name, ...cells]);
  }
  printTable("Millions of instructions in a command", ["Build", ...COMMANDS.map(([, verb]) => `\`${verb}\``)], rows);
}
