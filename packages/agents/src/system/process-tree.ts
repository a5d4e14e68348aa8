import { type ExecFileOptions, execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses, type ProcessRow } from "./process-table.ts";

/** With the start time, so that a reused pid is never taken for ours. */
const identityOf = ({ pid, started }: ProcessRow): string => `${pid} ${started}`;

/** What a command prints, even if it fails. */
export function printedBy(command: string, args: string[], options: ExecFileOptions): Promise<string> {
  return new Promise((resolve) => execFile(command, args, options, (_error, stdout) => resolve(String(stdout))));
}

function signal(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name);
  } catch {
    // It has already gone.
  }
}

/** A process group and all under it. Agents give each command a session of its own, which a group signal misses. */
export class ProcessTree {
  readonly #leader: number;
  readonly #known = new Set<string>();

  constructor(leader: number) {
    this.#leader = leader;
  }

  /** Returns the living members and remembers them, because an orphan can no longer be traced to its parent. */
  async survey(): Promise<ProcessRow[]> {
    const rows = (await listProcesses()).filter(({ zombie }) => !zombie);
    const members = new Set(rows.filter((row) => row.group === this.#leader || this.#known.has(identityOf(row))));
    for (const member of members) {
      this.#known.add(identityOf(member));
      for (const row of rows) if (row.parent === member.pid || row.group === member.pid) members.add(row);
    }
    return [...members];
  }

  /** Stops every member where it stands, and returns them. One may start another until it has been stopped. */
  async suspend(): Promise<ProcessRow[]> {
    signal(-this.#leader, "SIGSTOP");
    for (const stopped = new Set<string>(); ; ) {
      const members = await this.survey();
      const running = members.filter((member) => !stopped.has(identityOf(member)));
      if (running.length === 0) return members;
      for (const member of running) {
        signal(member.pid, "SIGSTOP");
        stopped.add(identityOf(member));
      }
    }
  }

  /** Children go first, so that no shell finds its command stopped. */
  async resume(): Promise<void> {
    for (const { pid } of (await this.survey()).reverse()) signal(pid, "SIGCONT");
    signal(-this.#leader, "SIGCONT");
  }

  /** Kills the commands without letting them run again. The leader's own group wakes only to be told to exit. */
  async cutShort(): Promise<void> {
    for (const { pid, group } of await this.suspend()) if (group !== this.#leader) signal(pid, "SIGKILL");
    signal(-this.#leader, "SIGTERM");
    signal(-this.#leader, "SIGCONT");
  }

  async end(graceMs: number): Promise<void> {
    let living = await this.survey();
    for (const name of ["SIGTERM", "SIGKILL"] as const) {
      for (const target of [-this.#leader, ...living.map(({ pid }) => pid)]) signal(target, name);
      const grace = AbortSignal.timeout(graceMs);
      while (living.length > 0 && !grace.aborted) {
        await sleep(25);
        living = await this.survey();
      }
    }
  }
}
