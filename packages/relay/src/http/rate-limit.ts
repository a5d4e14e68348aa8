const MOST_KEYS = 100_000;

/** A token bucket for each key, kept as the time at which it will be full again. */
export class RateLimit {
  readonly #fullAt = new Map<string, number>();
  readonly #costMs: number;
  readonly #burstMs: number;

  constructor(perSecond: number, burst: number) {
    this.#costMs = 1000 / perSecond;
    this.#burstMs = burst * this.#costMs;
  }

  allows(key: string): boolean {
    return (this.#fullAt.get(key) ?? 0) + this.#costMs - performance.now() <= this.#burstMs;
  }

  spend(key: string): void {
    if (this.#fullAt.size >= MOST_KEYS) this.#fullAt.clear();
    this.#fullAt.set(key, Math.max(this.#fullAt.get(key) ?? 0, performance.now()) + this.#costMs);
  }
}
