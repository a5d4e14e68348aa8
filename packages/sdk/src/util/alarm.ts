import { pause } from "./pause.ts";

/** A sleep that can be cut short. A ring while nobody sleeps cuts short the next one. */
export class Alarm {
  #bell = new AbortController();

  readonly ring = (): void => this.#bell.abort();

  async sleep(milliseconds: number): Promise<void> {
    // Node 24 prints a warning for a time that has passed.
    await pause(Math.max(0, milliseconds), this.#bell.signal);
    this.#bell = new AbortController();
  }
}
