import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** It has ended, and keeps its id only until its parent reads its exit status. */
  zombie: boolean;
  /** Tells it from a later process with the same id, until the computer restarts. */
  started: string;
}

/** For Linux. See proc_pid_stat(5). */
export function readProcess(pid: number): ProcessRow | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The name in brackets may hold anything.
    const [state, parent, group, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { pid, parent: Number(parent), group: Number(group), zombie: state === "Z", started: rest[16] ?? "" };
  } catch {
    return undefined;
  }
}

export async function listWithPs(): Promise<ProcessRow[]> {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart"].flatMap((column) => ["-o", `${column}=`]);
  const options = { env: { TZ: "UTC", LC_ALL: "C" }, maxBuffer: 64 << 20 };
  // The callers still signal the process group.
  const { stdout } = await promisify(execFile)("/bin/ps", ["-A", ...columns], options).catch(() => ({ stdout: "" }));
  return stdout.split("\n").flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
    if (!state) return [];
    const ids = { pid: Number(pid), parent: Number(parent), group: Number(group) };
    return { ...ids, zombie: state.startsWith("Z"), started: started.join(" ") };
  });
}

/** Linux may have no `ps`, and macOS has no `/proc`. Windows has neither, and lists nothing. */
export async function listProcesses(): Promise<ProcessRow[]> {
  if (process.platform !== "linux") return listWithPs();
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && readProcess(Number(name))) || []);
}

export async function isZombie(pid: number): Promise<boolean> {
  return (await listProcesses()).some((row) => row.pid === pid && row.zombie);
}
