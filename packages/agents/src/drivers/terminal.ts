import { constants } from "node:os";
import { isatty } from "node:tty";
import { fail } from "@openmates/sdk";
import { isFolder, type Program } from "./program.ts";
import { startProgram } from "./start-program.ts";

export function requireTerminal(agentName: string): void {
  if (!isatty(0) || !isatty(1))
    fail("NO_TERMINAL", `${agentName} needs a terminal. Run this command in one, without a pipe.`);
}

/** Gives the terminal to the program and returns its exit status as a shell would. */
export async function handOver(program: Program, args: string[], folder: string): Promise<number> {
  // A thread outlives its worktree.
  const cwd = isFolder(folder) ? folder : undefined;
  const child = startProgram(program.command, args, { cwd, env: program.env, stdio: "inherit" });
  // The terminal sends Ctrl-C to both of us, and it is the agent's to handle.
  const ignore = (): void => {};
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  process.on("SIGINT", ignore).on("SIGTERM", forward).on("SIGHUP", forward);
  try {
    return await new Promise((resolve, reject) => {
      child.on("error", (error) => reject(program.cannotStart(error)));
      child.on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
    });
  } finally {
    process.off("SIGINT", ignore).off("SIGTERM", forward).off("SIGHUP", forward);
  }
}
