import { monotonicNow } from "../system/clock.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A run's time at work. It stands still while the run waits for a person. */
export class Stopwatch {
  #secondsBefore: number;
  #since: number | undefined;
  #timers: NodeJS.Timeout[] = [];

  constructor(seconds: number) {
    this.#secondsBefore = seconds;
  }

  get seconds(): number {
    return this.#secondsBefore + (this.#since === undefined ? 0 : (monotonicNow() - this.#since) / 1000);
  }

  start(): void {
    this.#since = monotonicNow();
  }

  /** Calls `act` when the watch shows `seconds`, unless it is stopped first. */
  at(seconds: number, act: () => void): void {
    this.#timers.push(setTimeout(act, Math.min(Math.max(0, seconds - this.seconds) * 1000, LONGEST_TIMER_MS)));
  }

  stop(): void {
    [this.#secondsBefore, this.#since] = [this.seconds, undefined];
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
  }
}
