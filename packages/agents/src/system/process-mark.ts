import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readProcess } from "./process-table.ts";

/** A process, told apart from any later one that gets its pid. */
export interface ProcessMark {
  pid: number;
  started: string;
}

function startOf(pid: number): string | undefined {
  try {
    if (process.platform === "linux") {
      const row = readProcess(pid);
      const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
      return !row || row.zombie ? undefined : `${boot} ${row.started}`;
    }
    const env = { TZ: "UTC", LC_ALL: "C" };
    return execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], { env, encoding: "utf8" }).trim();
  } catch {
    return undefined;
  }
}

export const markOf = (pid: number): ProcessMark => ({ pid, started: startOf(pid) ?? "gone" });

/** Whether any process has this pid. */
export function isRunning(pid: number): boolean {
  if (process.platform !== "win32") return startOf(pid) !== undefined;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const isAlive = ({ pid, started }: ProcessMark): boolean => startOf(pid) === started;
