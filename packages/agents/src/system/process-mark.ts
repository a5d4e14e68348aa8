import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** A process, told apart from any later one that gets its pid. */
export interface ProcessMark {
  pid: number;
  started: string;
}

function startOf(pid: number): string | undefined {
  try {
    if (process.platform === "linux") {
      // See proc_pid_stat(5). The name in brackets may hold anything, and start times count from the boot.
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
      return fields[0] === "Z" ? undefined : `${boot} ${fields[19]}`;
    }
    const env = { TZ: "UTC", LC_ALL: "C" };
    return execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], { env, encoding: "utf8" }).trim();
  } catch {
    return undefined;
  }
}

export const markOf = (pid: number): ProcessMark => ({ pid, started: startOf(pid) ?? "gone" });

/** Whether any process has this pid. */
export const isRunning = (pid: number): boolean => startOf(pid) !== undefined;

export const isAlive = ({ pid, started }: ProcessMark): boolean => startOf(pid) === started;
