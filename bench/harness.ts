import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Writable } from "node:stream";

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
const children = new Set<ChildProcess>();

export function cleanUp(): void {
  for (const child of children) child.kill();
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
process.on("exit", cleanUp);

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

export interface Running {
  pid: number;
  /** Taken once the fork is over, since that takes longer the more memory this process holds. */
  started: number;
  /** When it ended. It must succeed, unless it was stopped. */
  ended: Promise<number>;
  stdin: Writable;
  /** Waits until it has printed a match on either stream, after the last match. */
  prints(pattern: RegExp): Promise<RegExpExecArray>;
  /** The end of what it has printed on both streams, after the last match. */
  printed(): string;
  stop(): Promise<void>;
}

const KEPT_CHARACTERS = 200_000;

/** Starts a program, for when it is a server or needs one in this process. */
export function start({ program, args, env, cwd }: Invocation): Running {
  const child = spawn(program, args, { env, cwd });
  const started = performance.now();
  children.add(child);
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      printed = printed.slice(-KEPT_CHARACTERS) + text;
      child.emit("printed");
    });
  }
  const failure = (): Error => new Error(`${args.join(" ")} ended with ${child.exitCode}: ${printed.slice(-1000)}`);
  const ended = once(child, "close").then(([status]) => {
    children.delete(child);
    child.emit("printed");
    return status === 0 || child.killed ? performance.now() : Promise.reject(failure());
  });
  ended.catch(() => {});
  return {
    pid: child.pid as number,
    started,
    ended,
    stdin: child.stdin,
    printed: () => printed,
    async prints(pattern) {
      for (; ; await once(child, "printed")) {
        const match = pattern.exec(printed);
        if (match) {
          printed = printed.slice(match.index + match[0].length);
          return match;
        }
        if (!children.has(child)) throw failure();
      }
    },
    async stop() {
      child.kill();
      await ended;
    },
  };
}

/** A run's time, CPU time and peak resident memory. The last two are NaN without GNU time. */
export function measure(invocation: Invocation): { seconds: number; cpu: number; megabytes: number } {
  const { program, args, ...rest } = invocation;
  const timed = { ...rest, program: "/usr/bin/time", args: ["-f", "%U %S %M", program, ...args] };
  const { ms, stderr } = run(process.platform === "linux" && existsSync(timed.program) ? timed : invocation);
  const [, user, system, kilobytes] = /([\d.]+) ([\d.]+) (\d+)\n$/.exec(String(stderr)) ?? [];
  return { seconds: ms / 1000, cpu: Number(user) + Number(system), megabytes: Number(kilobytes) / 1024 };
}

export function peakMegabytes(invocation: Invocation): number | undefined {
  return Math.round(measure(invocation).megabytes) || undefined;
}

/** Whether `ROWS`, a list with commas, leaves in a row that goes by one of these names. */
export function isWanted(...names: string[]): boolean {
  return process.env.ROWS?.split(",").some((row) => names.includes(row)) ?? true;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] as number;
}

/** Of an even number, between the middle two. A slow peer runs only twice, and must not be given its worse time. */
export function median(values: number[]): number {
  const lower = values.toSorted((a, b) => a - b)[Math.ceil(values.length / 2) - 1] as number;
  return (lower + percentile(values, 0.5)) / 2;
}

export async function timeRun(invocation: Invocation): Promise<number> {
  const { started, ended, stdin } = start(invocation);
  stdin.end();
  return (await ended) - started;
}

/** The median time of each contender, after one untimed turn. They take turns, so that noise falls on all alike. */
export async function race(runs: number, contenders: ((turn: number) => Invocation)[]): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  for (let turn = 0; turn <= runs; turn++) {
    for (const [index, contender] of contenders.entries()) {
      const own = times[index] as number[];
      // A program that takes seconds needs fewer turns.
      if (own.length < ((own[1] ?? 0) > 10_000 ? 2 : 3) || median(own) < 1000) own.push(await timeRun(contender(turn)));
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
  const env = { ...newUserEnv(), OPENMATES_SIGNUP_TOKEN: token };
  const port = flags.includes("--port") ? [] : ["--port", "0"];
  const { pid, prints, stop } = start(openmates(env, "relay", "serve", ...port, "--database", database, ...flags));
  const [url] = await prints(/http:\/\/[\d.]+:\d+/);
  return { url, token, pid, stop };
}

export async function requestsServed({ url }: BenchRelay): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`, { headers: { connection: "close" } })).text();
  const counts = [...metrics.matchAll(/^openmates_request_seconds_count\{.*\} (\d+)$/gm)];
  return counts.reduce((sum, [, count]) => sum + Number(count), 0);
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
