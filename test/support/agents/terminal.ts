import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished, vi } from "vitest";
import { ProcessTree } from "../../../packages/agents/src/system/process-tree.ts";
import { need } from "../needs.ts";
import { findProgram } from "../programs.ts";

/** Python's standard library has a pseudo-terminal on every system that the agents run on, and Node's has none. */
const PTY = `
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(["sh", "-c", 'stty rows 40 cols 160; exec "$@"', "sh", *sys.argv[1:]])))
`;

/** Full-screen programs wait for a terminal to say where its cursor is and what it is. */
const ANSWERS = { "\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c" };

const squeezed = (text: string) => text.replace(/\s+/g, "");

/** Runs a command in a pseudo-terminal. Whatever still runs in it ends with the running test. */
export function runInTerminal(command: string, args: string[], options: { env: Record<string, string>; cwd?: string }) {
  need("python3", "ps");
  const child = spawn(findProgram("python3"), ["-c", PTY, command, ...args], { ...options, detached: true });
  const exited = once(child, "close").then(([status]) => status as number);
  onTestFinished(() => (child.exitCode === null ? new ProcessTree(child.pid).end(1000) : undefined));

  let printed = "";
  child.stdin.on("error", () => {});
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (chunk) => {
      printed += chunk;
      for (const [query, answer] of Object.entries(ANSWERS)) if (chunk.includes(query)) child.stdin.write(answer);
    });
  }
  const output = () => stripVTControlCharacters(printed);
  const type = (keys: string) => void child.stdin.write(keys);

  return {
    exited,
    output,
    type,
    /** Ignores white space, which full-screen programs draw by moving the cursor. */
    waitFor: (text: string) =>
      vi.waitFor(
        () => {
          if (!squeezed(output()).includes(squeezed(text)))
            throw new Error(`No "${text}" in:\n${output().slice(-3000)}`);
        },
        { timeout: 30_000 },
      ),
    /** Presses Ctrl-C until the program exits or prints `until`. */
    async quit(until?: string) {
      const pressing = setInterval(() => type("\x03"), 400);
      try {
        await (until ? this.waitFor(until) : exited);
      } finally {
        clearInterval(pressing);
      }
    },
  };
}
