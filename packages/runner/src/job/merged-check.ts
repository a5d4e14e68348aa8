import { repositoryOf } from "../config/config.ts";
import type { Base } from "../git/base.ts";
import { Worktree } from "../git/worktree.ts";
import type { CheckFailure } from "../merge/land.ts";
import type { Runtime } from "../runs/runtime.ts";
import { shell } from "../system/exec.ts";
import type { HeldLease } from "../system/leases.ts";
import { guard } from "../system/watchdog.ts";
import { runConfined } from "./confined.ts";

const OUTPUT_CHARACTERS = 16_000;

/** The worktree in which one queue checks its commits. It holds nothing else, so no left-out file can help one pass. */
export class MergedCheck {
  readonly #lease: HeldLease;
  readonly #worktree: Worktree;

  constructor(runtime: Runtime, lease: HeldLease, folder: string | null, name: string) {
    this.#lease = lease;
    this.#worktree = new Worktree(repositoryOf(runtime, { folder }), name);
  }

  /** Undefined if the set-up command and the check both pass. */
  async run(runtime: Runtime, commit: string, base: Base, stop: AbortSignal): Promise<CheckFailure | undefined> {
    const { settings, limits } = runtime;
    if (!settings.check) return undefined;
    // A crash may have left it half made, or locked.
    const missing = await this.#checkOut(commit, base).catch(() =>
      this.discard().then(() => this.#checkOut(commit, base)),
    );
    // On Node 20 a timeout's signal is garbage-collected if only `AbortSignal.any` holds it.
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), Math.min(limits.minutes * 60_000, 2 ** 31 - 1));
    const signal = AbortSignal.any([stop, limit.signal]);
    let [step, printed]: [CheckFailure["step"], string] = ["set-up command", ""];
    const print = (text: string): void => {
      printed = (printed + text).slice(-OUTPUT_CHARACTERS);
    };
    try {
      if (settings.setup && !(await this.#setUp(settings.setup, signal, print))) return { step, output: printed };
      [step, printed] = ["check", ""];
      const { passed, output } = await runConfined(
        { runtime, signal, print, next: null },
        this.#worktree,
        settings.check,
      );
      const note = missing.length > 0 ? "\nSome submodules could not be checked out." : "";
      return passed ? undefined : { step, output: output + note };
    } catch (error) {
      if (stop.aborted || !signal.aborted) throw error;
      return { step, output: `${printed}\nIt did not end within ${limits.minutes} min.` };
    } finally {
      clearTimeout(timer);
    }
  }

  async discard(): Promise<void> {
    await this.#worktree.discard();
  }

  async #checkOut(commit: string, { tip }: Base): Promise<string[]> {
    const worktree = this.#worktree;
    await worktree.repository.inTurn(() => worktree.add(tip));
    return worktree.checkOut(commit, tip);
  }

  /** It meets only approved code, which the next run's set-up would meet on the base. */
  async #setUp(command: string, signal: AbortSignal, onText: (text: string) => void): Promise<boolean> {
    const { path: cwd, repository } = this.#worktree;
    let release = (): void => {};
    const onSpawn = (pid: number): void => {
      release = guard(this.#lease, pid);
    };
    return (await shell(command, { cwd, env: repository.env, signal, onText, onSpawn }).finally(() => release())).ok;
  }
}
