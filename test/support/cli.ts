import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atEnd, scratchFolder } from "./scratch.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROGRAM = join(ROOT, "dist", "openmates.cjs");

type Env = Record<string, string | undefined>;

export interface RunOptions {
  /** Laid over the user's environment. Undefined removes a variable. */
  env?: Env;
  cwd?: string;
  /** Written to stdin, which is then closed. Null leaves it open. */
  input?: string | Uint8Array | null;
}

export interface Result {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Result>;
  /** Resolves once stdout matches, and rejects if the process ends first. */
  printed(pattern: RegExp): Promise<RegExpMatchArray>;
  stop(signal?: NodeJS.Signals): Promise<Result>;
}

/** Starts any program with exactly `options.env`. It is killed when the test file ends. */
export function start(command: string, args: string[], { env, cwd, input = "" }: RunOptions = {}): Running {
  const child = spawn(command, args, { env, cwd });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  // A program may end without reading its input.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (status, signal) => resolve({ status, signal, ...output }));
  });
  atEnd(() => child.kill("SIGKILL"));
  return {
    child,
    output,
    done,
    printed: (pattern) =>
      new Promise((resolve, reject) => {
        const look = () => {
          const match = output.stdout.match(pattern);
          if (match) resolve(match);
        };
        child.stdout.on("data", look);
        look();
        done.then(() => reject(new Error(`It ended before printing ${pattern}:\n${output.stderr}`)), reject);
      }),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}

/** The stdout of a run that must have succeeded. */
export function succeeded({ status, signal, stdout, stderr }: Result) {
  if (status !== 0) throw new Error(`It ended with ${status ?? signal}:\n${stderr}${stdout}`);
  return stdout;
}

/** The ways to run one build of the command, in a folder and an environment. */
export function commandsOf(program: string, { cwd, env }: { cwd: string; env: Env }) {
  const startCli = (args: string[], options: RunOptions = {}) =>
    start(process.execPath, [program, ...args], { cwd, ...options, env: { ...env, ...options.env } });
  const run = (args: string[], options?: RunOptions) => startCli(args, options).done;
  return {
    start: startCli,
    run,
    /** Runs a command that must succeed, and returns its stdout. */
    text: async (args: string[], options?: RunOptions) => succeeded(await run(args, options)),
    /** Runs a command that must succeed, with `--json`, and returns what it printed. */
    json: async (args: string[], options?: RunOptions) =>
      JSON.parse(succeeded(await run([...args, "--json"], options))),
    /** Runs a command that must fail, with `--json`, and returns its exit status, code and message. */
    async error(args: string[], options?: RunOptions): Promise<{ status: number; code: string; message: string }> {
      const { status, stdout, stderr } = await run([...args, "--json"], options);
      if (status === 0) throw new Error(`It succeeded:\n${stdout}`);
      return { status, ...JSON.parse(stderr.trimEnd().split("\n").at(-1) as string).error };
    },
  };
}

/** Someone at a computer of their own: a scratch home, state folder and working folder, and a clean environment. */
export function newUser(extraEnv: Env = {}) {
  const home = scratchFolder();
  const cwd = join(home, "work");
  mkdirSync(cwd);
  const env: Env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    HOME: home,
    USERPROFILE: home,
    TZ: "UTC",
    OPENMATES_STATE_DIR: join(home, "state"),
    OPENMATES_KEYSTORE: "file",
    OPENMATES_NO_BACKGROUND: "1",
    ...extraEnv,
  };
  return { home, cwd, env, stateDir: env.OPENMATES_STATE_DIR as string, ...commandsOf(PROGRAM, { cwd, env }) };
}

export type User = ReturnType<typeof newUser>;

/** Runs `relay serve` on a free loopback port, on a scratch SQLite file unless `database` names another. */
export async function serveRelay({ database = join(scratchFolder(), "relay.db"), port = 0, program = PROGRAM } = {}) {
  const token = "test-sign-up-token";
  const operator = commandsOf(program, newUser({ OPENMATES_SIGNUP_TOKEN: token }));
  const running = operator.start(["relay", "serve", "--port", String(port), "--database", database, "--verbose"]);
  const [url] = await running.printed(/http:\/\/[\d.]+:\d+(?=\D)/);
  return { ...running, url, token, database };
}
