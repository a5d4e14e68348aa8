import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const PROGRAM = resolve("dist/openmates.cjs");

export interface BenchOptions {
  sizes: number[];
  /** How often each command is timed. */
  runs: number;
}

export type Env = Record<string, string | undefined>;

export interface Invocation {
  program: string;
  args: string[];
  env: Env;
  cwd?: string;
}

const root = mkdtempSync(join(tmpdir(), "openmates-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

export function scratchFolder(): string {
  return mkdtempSync(join(root, "run-"));
}

/** A user with an empty state folder. Nothing else is inherited: `NODE_EXTRA_CA_CERTS` alone adds 55 ms to a start. */
export function newUserEnv(): Env {
  const home = scratchFolder();
  return { PATH: process.env.PATH, HOME: home, OPENMATES_STATE_DIR: join(home, "state"), OPENMATES_KEYSTORE: "file" };
}

export function openmates(env: Env, ...args: string[]): Invocation {
  return { program: process.execPath, args: [PROGRAM, ...args], env };
}

export const EMPTY_NODE: Invocation = { program: process.execPath, args: ["-e", "0"], env: {} };

/** Runs a program to its end, reading its output through a pipe. It must succeed. */
export function run({ program, args, env, cwd }: Invocation): { ms: number; stdout: Buffer; stderr: Buffer } {
  const start = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, { env, cwd, maxBuffer: 2 ** 30 });
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${[program, ...args].join(" ")} failed: ${error ?? stderr}`);
  return { ms, stdout, stderr };
}

/** Peak resident memory in MB, where GNU time is installed. */
export function peakMegabytes({ program, args, ...rest }: Invocation): number | undefined {
  if (process.platform !== "linux" || !existsSync("/usr/bin/time")) return undefined;
  const { stderr } = run({ ...rest, program: "/usr/bin/time", args: ["-f", "%M", program, ...args] });
  return Math.round(Number(stderr.toString().trim().split("\n").at(-1)) / 1024);
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] as number;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

/** The median time of each contender, after one untimed turn. They take turns, so that noise falls on all alike. */
export function race(runs: number, contenders: ((turn: number) => Invocation)[]): number[] {
  const times = contenders.map((): number[] => []);
  for (let turn = 0; turn <= runs; turn++) {
    for (const [index, contender] of contenders.entries()) {
      const own = times[index] as number[];
      // A program that takes seconds needs fewer turns.
      if (own.length < 3 || median(own) < 1000) own.push(run(contender(turn)).ms);
    }
  }
  return times.map((own) => median(own.slice(1)));
}

/** The time of each of `runs` calls in this process. */
export async function timeCalls(runs: number, call: (turn: number) => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  for (let turn = 0; turn < runs; turn++) {
    const start = performance.now();
    await call(turn);
    times.push(performance.now() - start);
  }
  return times;
}

export interface BenchRelay {
  url: string;
  token: string;
  pid: number;
  stop(): Promise<void>;
}

/** The built CLI's `relay serve`, in a process of its own on loopback. */
export async function serveRelay(
  database = join(scratchFolder(), "relay.db"),
  ...flags: string[]
): Promise<BenchRelay> {
  const token = "benchmark-sign-up-token";
  const { program, args, env } = openmates({ ...newUserEnv(), OPENMATES_SIGNUP_TOKEN: token }, "relay", "serve");
  const child = spawn(program, [...args, "--port", "0", "--database", database, ...flags], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => child.kill());
  const [printed] = await once(child.stdout, "data");
  return {
    url: /http:\/\/[\d.]+:\d+/.exec(String(printed))?.[0] as string,
    token,
    pid: child.pid as number,
    async stop() {
      child.kill();
      await once(child, "exit");
    },
  };
}

export function milliseconds(ms: number | undefined): string {
  return ms === undefined ? "" : ms < 10 ? ms.toFixed(2) : Math.round(ms).toLocaleString("en");
}

/** A figure with its target, and whether it meets it. */
export function against(value: number, most: number | undefined, unit: string, digits = 2): string {
  const figure = `${value.toFixed(digits)}${unit}`;
  return most === undefined ? figure : `${figure} (${value <= most ? "≤" : "**misses**"} ${most})`;
}

export function printTable(title: string, headings: string[], rows: (string | number | undefined)[][]): void {
  const lines = [headings, headings.map(() => "---"), ...rows].map(
    (cells) => `| ${cells.map((cell) => cell ?? "").join(" | ")} |`,
  );
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}
