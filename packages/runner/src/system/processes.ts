import { type ChildProcess, spawn } from "node:child_process";
import type { Environment } from "@openmates/agents/system";
import type { Computer } from "@openmates/sdk";

/** Starts this program again, on the same state folder, as a process that outlives this one. */
export function startDetached(computer: Computer, args: string[], env: Environment, log?: number): ChildProcess {
  const [node = "", ...script] = computer.program;
  const options = { cwd: computer.cwd, env: { ...env, OPENMATES_STATE_DIR: computer.stateDir }, detached: true };
  const child = spawn(node, [...script, ...args], { ...options, stdio: ["ignore", "ignore", log ?? "ignore"] });
  child.unref();
  return child;
}
