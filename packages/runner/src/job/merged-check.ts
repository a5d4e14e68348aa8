import { fail } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import type { Base } from "../git/base.ts";
import { ScratchWorktree } from "../git/scratch-worktree.ts";
import type { CheckFailure } from "../merge/land.ts";
import type { Runtime } from "../runs/runtime.ts";
import { shell } from "../system/exec.ts";
import type { HeldLease } from "../system/leases.ts";
import { guard } from "../system/watchdog.ts";
import { runConfined } from "./confined.ts";

const OUTPUT_CHARACTERS = 16_000;
const WITHOUT_SUBMODULE = "To check without it, set its `update` to `none` in your git config.";

/** The worktree in which one queue checks its commits. It holds nothing else, so no left-out file can help one pass. */
export class MergedCheck {
  readonly #lease: HeldLease;
  readonly #worktree: ScratchWorktree;

  constructor(runtime: Runtime, lease: HeldLease, folder: string | null, name: string) {
    this.#lease = lease;
    this.#worktree = new ScratchWorktree(repositoryOf(runtime, { folder }), name);
  }

  /** Undefined if the set-up command and the check both pass. */
  async run(runtime: Runtime, commit: string, base: Base, stop: AbortSignal): Promise<CheckFailure | undefined> {
    const { settings, limits } = runtime;
    if (!settings.check) return undefined;
    const [missing] = await this.#worktree.checkOut(commit, base.tip, settings.setup);
    // Without it the check could pass on less than the whole, or blame work that is sound.
    if (missing) fail("INVALID_STATE", `${missing}\n${WITHOUT_SUBMODULE}`);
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
      return passed ? undefined : { step, output };
    } catch (error) {
      if (stop.aborted || !signal.aborted) throw error;
      return { step, output: `${printed}\nIt did not end within ${limits.minutes} min.` };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Takes the worktree out of sight, since the user's own tools would find a second copy of every file. */
  putAway(): Promise<void> {
    return this.#worktree.store();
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
