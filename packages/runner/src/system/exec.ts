import { spawn } from "node:child_process";
import type { Environment } from "@openmates/agents/system";
import { withoutColours } from "./colours.ts";

export const MOST_BYTES = 16 * 1024 * 1024;
const TAIL_CHARACTERS = 16_000;
const DEFAULT_TIMEOUT_MS = 120_000;

export interface ExecOptions {
  cwd: string;
  env: Environment;
  input?: string | Uint8Array;
  signal?: AbortSignal;
  /** Zero for none. */
  timeoutMs?: number;
  /** How much of its output is kept. */
  mostBytes?: number;
  /** Takes all that it prints, in which case `bytes` stays empty. */
  onText?(text: string): void;
  onSpawn?(pid: number): void;
}

export interface Executed {
  ok: boolean;
  /** It is not installed. */
  missing: boolean;
  /** Its standard output, by default up to 16 MiB. */
  bytes: Buffer;
  complete: boolean;
  /** The end of both of its outputs, without colour codes. */
  tail: string;
}

/** Runs a program with no shell and no terminal, and leaves nothing of its process group behind. */
export function exec(command: string, args: string[], options: ExecOptions): Promise<Executed> {
  const { cwd, env, input, signal, timeoutMs = DEFAULT_TIMEOUT_MS, mostBytes = MOST_BYTES, onText, onSpawn } = options;
  signal?.throwIfAborted();
  const child = spawn(command, args, { cwd, env, detached: true });
  const chunks: Buffer[] = [];
  let size = 0;
  let tail = "";
  const onOutput = (text: string): void => {
    tail = (tail + text).slice(-TAIL_CHARACTERS);
    onText?.(text);
  };
  const end = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The whole group has already gone.
    }
  };
  const giveUp = (): void => {
    onOutput(`\n${command} did not end within ${timeoutMs / 1000} s.`);
    end();
  };
  const timer = timeoutMs ? setTimeout(giveUp, timeoutMs) : undefined;
  signal?.addEventListener("abort", end);
  if (child.pid) onSpawn?.(child.pid);
  child.stderr.setEncoding("utf8").on("data", withoutColours(onOutput));
  if (onText) child.stdout.setEncoding("utf8").on("data", withoutColours(onOutput));
  else {
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= mostBytes) chunks.push(chunk);
    });
  }
  child.stdin.on("error", () => {}).end(input);

  return new Promise((resolve, reject) => {
    const settle = (ok: boolean, missing: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      if (signal?.aborted) reject(signal.reason);
      else resolve({ ok, missing, bytes: Buffer.concat(chunks), complete: size <= mostBytes, tail: tail.trim() });
    };
    child.on("error", (error: NodeJS.ErrnoException) => {
      onOutput(error.message);
      settle(false, error.code === "ENOENT");
    });
    child.on("exit", () => {
      end();
      // Something that left the group may hold the pipes open.
      setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), 1000).unref();
    });
    child.on("close", (code) => settle(code === 0, false));
  });
}

/** Runs a command line in `/bin/sh`, with no time limit unless one is given. */
export const shell = (command: string, options: ExecOptions): Promise<Executed> =>
  exec("/bin/sh", ["-c", command], { timeoutMs: 0, ...options });
