import { spawn } from "node:child_process";
import type { Environment } from "@openmates/agents/drivers/driver";
import { ProcessTree } from "@openmates/agents/drivers/process-tree";
import type { HeldLease } from "../computer/leases.ts";
import { isAlive, markOf } from "../computer/processes.ts";

const GRACE_MS = 1000;
/** Its input ends without a line only if this process dies. */
const WATCHDOG = 'read line || { kill -s TERM -- "-$0"; sleep 1; kill -s KILL -- "-$0"; }';

/** Ends a process group if this process is killed. Call the result once the group has gone. */
export function guard(lease: HeldLease | undefined, pid: number | null): () => void {
  if (pid === null) return () => {};
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, String(pid)], {
    env: { PATH: "/usr/bin:/bin" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  watchdog.on("error", () => {}).stdin.on("error", () => {});
  void lease?.update({ agent: markOf(pid) }).catch(() => {});
  return () => void watchdog.stdin.end("\n");
}

/** Makes sure that a dead holder's agent is gone before its work is taken up again. */
export async function endOrphan({ orphan }: HeldLease, env: Environment): Promise<void> {
  if (orphan && isAlive(orphan)) await new ProcessTree(orphan.pid, env).end(GRACE_MS);
}
