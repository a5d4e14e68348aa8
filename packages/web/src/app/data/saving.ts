import { signal } from "@preact/signals";
import { revision } from "./revision.ts";

/** How many writes are on show that have neither landed nor reached the outbox. */
export const savingCount = signal(0);

/** By then, every query that began before the change has been answered. */
const FORGET_MS = 10_000;

interface Expected<Change> {
  changes: Change[];
  /** The revision at which they were saved. Answers from then on include them. */
  savedAt?: number;
}

/** Changes of one kind that a screen shows at once, without waiting for the relay. */
export class Saving<Change> {
  readonly all = signal<Expected<Change>[]>([]);

  /** Shows `changes` until answers include them, or until `write` gives nothing, as `act` does for a failure. */
  async show(changes: Change[], write: Promise<unknown>): Promise<boolean> {
    const own: Expected<Change> = { changes };
    const forget = (): void => {
      this.all.value = this.all.value.filter((other) => other !== own);
    };
    this.all.value = [...this.all.value, own];
    savingCount.value++;
    const written = !!(await write);
    savingCount.value--;
    own.savedAt = revision.peek();
    if (written) setTimeout(forget, FORGET_MS);
    else forget();
    return written;
  }

  /** The changes that an answer of this revision may lack, oldest first. */
  after(answered = 0): Change[] {
    return this.all.value.flatMap(({ changes, savedAt }) =>
      savedAt !== undefined && answered >= savedAt ? [] : changes,
    );
  }
}

addEventListener("beforeunload", (event) => {
  if (savingCount.value > 0) event.preventDefault();
});
