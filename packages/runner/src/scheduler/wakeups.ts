import { Alarm } from "@openmates/sdk";
import { monotonicNow } from "../system/clock.ts";

const IDLE_MS = 60_000;
const FIRST_BACKOFF_MS = 2000;
/** A pause that nothing has renewed for this long belongs to work that has ended. */
const FORGET_MS = 60 * 60_000;

/** When a scheduler makes its next pass, and which work must pause before it is tried again. */
export class Wakeups {
  /** Whether the last pass found anything under way, or about to be. */
  expecting = false;
  readonly #alarm = new Alarm();
  readonly #pauses = new Map<string, { until: number; length: number }>();
  #wakeAt = 0;

  readonly wake = this.#alarm.ring;

  beginPass(isBusy: boolean): void {
    const now = monotonicNow();
    [this.#wakeAt, this.expecting] = [now + IDLE_MS, isBusy];
    for (const [name, { until }] of this.#pauses) if (until < now - FORGET_MS) this.#pauses.delete(name);
  }

  sleep(): Promise<void> {
    return this.#alarm.sleep(this.#wakeAt - monotonicNow());
  }

  wakeWithin(milliseconds: number): void {
    this.#wakeAt = Math.min(this.#wakeAt, monotonicNow() + milliseconds);
  }

  /** Like `wakeWithin`, and keeps a command in the foreground waiting too. */
  expect(milliseconds: number): void {
    this.expecting = true;
    this.wakeWithin(milliseconds);
  }

  /** False while the work of this name pauses. The scheduler then wakes when the pause ends. */
  isDue(name: string): boolean {
    const left = (this.#pauses.get(name)?.until ?? 0) - monotonicNow();
    if (left > 0) this.wakeWithin(left);
    return left <= 0;
  }

  wasTried(name: string): boolean {
    return this.#pauses.has(name);
  }

  /** Without `length`, each pause is twice as long as the last, up to `longest`. */
  backOff(name: string, length?: number, longest = IDLE_MS): void {
    length ??= Math.min(2 * (this.#pauses.get(name)?.length ?? FIRST_BACKOFF_MS / 2), longest);
    this.#pauses.set(name, { until: monotonicNow() + length, length });
  }
}
