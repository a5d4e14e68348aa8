import type { Project } from "@openmates/sdk";
import { putSlot } from "@openmates/sdk/live/slots";
import { uploadText } from "../runs/blobs.ts";
import { readTail, type Segment, segmentsAfter, type Tail } from "../runs/logs.ts";
import { OUTPUT, readRun, recordIntent, type StoredRun } from "../runs/store.ts";

const SEND_MS = 300;
/** At worst six bytes of JSON each, which must fit in a slot. */
const TAIL_CHARACTERS = 32_000;
/** More than this between two uploads loses its middle, so that memory stays flat however much a run prints. */
const HELD_CHARACTERS = 1_000_000;
/** After this much of a run has been stored, only the end of the rest is. */
const STORED_CHARACTERS = 8_000_000;

/** A run's output on its way to the relay: sealed segments in the log, and what follows them in a slot. */
export class Output {
  readonly #project: Project;
  readonly #run: StoredRun;
  #stored = 0;
  #held = "";
  #dropped = 0;
  #unsent = false;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void>;

  constructor(project: Project, run: StoredRun) {
    this.#project = project;
    this.#run = run;
    this.#sending = this.#findPlace().catch(() => {});
  }

  write(text: string): void {
    this.#held += text;
    this.#unsent = true;
    if (this.#held.length > 2 * HELD_CHARACTERS) this.#keepEnd(HELD_CHARACTERS);
    this.#timer ??= setTimeout(() => {
      // It is for display, so while the relay is away it just waits for the next try.
      this.#sending = this.#sending.then(() => this.#send(false)).catch(() => {});
      void this.#sending.then(() => {
        this.#timer = undefined;
        if (this.#unsent) this.write("");
      });
    }, SEND_MS).unref();
  }

  /** Stores all that is left, if the relay can be reached. */
  flush(): Promise<void> {
    this.#sending = this.#sending.then(() => this.#send(true)).catch(() => {});
    return this.#sending.then(() => {
      this.#unsent = false;
    });
  }

  /** An earlier process may have died with its last words only in the slot. */
  async #findPlace(): Promise<void> {
    const segments = await this.#project.readLocal((view) => segmentsAfter(view, this.#run, 0));
    this.#stored = segments.at(-1)?.end ?? 0;
    const tail = this.#run.crashes > 0 ? await readTail(this.#project, this.#run) : undefined;
    if (tail?.start === this.#stored) this.#held = tail.text + this.#held;
  }

  #keepEnd(characters: number): void {
    this.#dropped += Math.max(0, this.#held.length - characters);
    // A slice would keep the whole of the long string alive.
    this.#held = Buffer.from(this.#held.slice(-characters)).toString();
  }

  async #send(last: boolean): Promise<void> {
    if (!this.#unsent && !(last && this.#held)) return;
    const project = this.#project;
    const { id } = this.#run;
    this.#unsent = false;
    const long = this.#held.length > TAIL_CHARACTERS;
    if (this.#stored > STORED_CHARACTERS && long && !last) {
      this.#keepEnd(HELD_CHARACTERS / 10);
      return;
    }
    if (last || long) await this.#storeHeld();
    const tail: Tail = { start: this.#stored, text: this.#held.slice(0, TAIL_CHARACTERS) };
    if (this.#dropped === 0) await putSlot(project, id, last ? null : tail);
  }

  async #storeHeld(): Promise<void> {
    const project = this.#project;
    const { id } = this.#run;
    const gap = this.#dropped > 0 ? `\n[${this.#dropped.toLocaleString("en")} characters are left out]\n` : "";
    const text = gap + this.#held;
    [this.#held, this.#dropped] = ["", 0];
    if (!text) return;
    try {
      const stored = await uploadText(project, `${OUTPUT}:${id}`, text);
      const segment: Segment = { start: this.#stored, end: this.#stored + text.length, text: stored };
      await project.write({
        queue: false,
        // Output must not outlive a run that was deleted meanwhile.
        plan: async (view) => ((await readRun(view, id)) ? [recordIntent(OUTPUT, id, segment, [stored])] : []),
        result: async () => {},
      });
      this.#stored = segment.end;
    } catch (error) {
      this.#held = text + this.#held;
      throw error;
    }
  }
}
