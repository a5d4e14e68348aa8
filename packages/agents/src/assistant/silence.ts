import { OpenMatesError, suggest } from "@openmates/sdk";

const MENTION_AFTER_SECONDS = 10;

const inSeconds = (seconds: number): string => `${seconds} second${seconds === 1 ? "" : "s"}`;

/** Times one model call's silences. It mentions the first, and aborts `signal` when one lasts for `limit` seconds. */
export class SilenceTimer {
  readonly #givingUp = new AbortController();
  readonly signal: AbortSignal = this.#givingUp.signal;
  readonly #timers: NodeJS.Timeout[];

  /** @param isBusy - Whether a tool is at work, for which the model is not to blame. */
  constructor(limit: number, mention: (text: string) => void, isBusy: () => boolean) {
    const soon = Math.min(MENTION_AFTER_SECONDS, Math.ceil(limit / 2));
    const after = (seconds: number, act: () => void): NodeJS.Timeout => {
      const timer = setTimeout(() => {
        if (isBusy()) return this.restart();
        clearTimeout(timer);
        act();
      }, seconds * 1000);
      return timer;
    };
    const failure = new OpenMatesError(
      "AGENT_FAILED",
      `The assistant gave up: its model said nothing for ${inSeconds(limit)}.`,
      suggest("To wait longer", "assistant.configure", { timeout: null }),
    );
    this.#timers = [
      after(soon, () => mention(`The model has been silent for ${inSeconds(soon)}. Giving up at ${inSeconds(limit)}.`)),
      after(limit, () => this.#givingUp.abort(failure)),
    ];
  }

  restart(): void {
    for (const timer of this.#timers) timer.refresh();
  }

  stop(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }
}
