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

/** Whether a process has this id or, for a negative one, a group. */
function exists(target: number): boolean {
  try {
    return process.kill(target, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A process group and all under it. Agents give each command a session of its own, which a group signal misses. */
export class ProcessTree {
  readonly #leader: number;
  readonly #known = new Set<string>();
  #hasExited = false;
  #hasGroupEnded = false;

  constructor(leader: number) {
    this.#leader = leader;
  }

  /** Call this once the leader's exit status has been read, after which another program may get its id. */
  noteExit(): void {
    this.#hasExited = true;
    this.#group();
  }

  /** Undefined once the group has ended. An id is not reused while its group lasts, so a reuse also shows the end. */
  #group(): number | undefined {
    this.#hasGroupEnded ||= this.#hasExited && (exists(this.#leader) || !exists(-this.#leader));
    return this.#hasGroupEnded ? undefined : this.#leader;
  }

  #signalGroup(name: NodeJS.Signals): void {
    const group = this.#group();
    if (group) signal(-group, name);
  }

  /** Returns the living members and remembers them, because an orphan can no longer be traced to its parent. */
  async survey(): Promise<ProcessRow[]> {
    const rows = (await listProcesses()).filter(({ zombie }) => !zombie);
    const group = this.#group();
    const members = new Set(rows.filter((row) => row.group === group || this.#known.has(identityOf(row))));
    for (const member of members) {
      this.#known.add(identityOf(member));
      for (const row of rows) if (row.parent === member.pid || row.group === member.pid) members.add(row);
    }
    return [...members];
  }

  /** Stops every member where it stands, and returns them. One may start another until it has been stopped. */
  async suspend(): Promise<ProcessRow[]> {
    this.#signalGroup("SIGSTOP");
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
    this.#signalGroup("SIGCONT");
  }

  /** Kills the commands without letting them run again. The leader's own group wakes only to be told to exit. */
  async cutShort(): Promise<void> {
    for (const { pid, group } of await this.suspend()) if (group !== this.#leader) signal(pid, "SIGKILL");
    this.#signalGroup("SIGTERM");
    this.#signalGroup("SIGCONT");
  }

  async end(graceMs: number): Promise<void> {
    let living = await this.survey();
    for (const name of ["SIGTERM", "SIGKILL"] as const) {
      this.#signalGroup(name);
      for (const { pid } of living) signal(pid, name);
      const grace = AbortSignal.timeout(graceMs);
      while (living.length > 0 && !grace.aborted) {
        await sleep(25);
        living = await this.survey();
      }
    }
  }
}
