import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { isAlive, markOf, ProcessTree } from "@openmates/agents/system";
import type { HeldLease } from "./leases.ts";

const GRACE_MS = 1000;

/**
 * Starts a shell that runs `script` if this process is killed, which it notices by its input ending without a line.
 * Call the result to dismiss it.
 * @param kept - A pipe that the shell holds open for as long as it lives.
 */
function watchdog(script: string, args: string[], kept?: Writable): () => void {
  const child = spawn("/bin/sh", ["-c", `read line || { ${script}; }`, "sh", ...args], {
    env: { PATH: "/usr/bin:/bin" },
    stdio: ["pipe", "ignore", "ignore", kept?.writable ? kept : "ignore"],
    detached: true,
  });
  child.on("error", () => {}).stdin?.on("error", () => {});
  return () => void child.stdin?.end("\n");
}

/**
 * Ends a process group if this process is killed. Call the result once the group has gone.
 * @param input - Kept open until then. An agent takes its end for a refusal of what it has asked, and works on.
 */
export function guard(lease: HeldLease | undefined, pid: number | null, input?: Writable): () => void {
  if (pid === null) return () => {};
  void lease?.update({ agent: markOf(pid) }).catch(() => {});
  // A paused agent must wake to take its sandbox's placeholders out of the worktree.
  return watchdog('kill -s TERM -- "$@"; kill -s CONT -- "$@"; sleep 1; kill -s KILL -- "$@"', [`-${pid}`], input);
}

/** The same for a paused agent's commands, which it cannot end itself. */
export const guardPaused = (groups: number[]): (() => void) =>
  watchdog(
    'kill -s KILL -- "$@"',
    groups.map((group) => `-${group}`),
  );

/** Removes a folder that holds task content in the clear, if this process is killed. */
export const guardFolder = (path: string): (() => void) => watchdog('rm -rf -- "$1"', [path]);

/** Makes sure that a dead holder's agent is gone before its work is taken up again. */
export async function endOrphan({ orphan }: HeldLease): Promise<void> {
  if (orphan && isAlive(orphan)) await new ProcessTree(orphan.pid).end(GRACE_MS);
}
