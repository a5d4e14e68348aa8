import { listing, OUTPUT, readRun, type StoredRun } from "@openmates/automation/records/run";
import { uploadText } from "@openmates/automation/runs/blobs";
import { readTail, type Segment, segmentsAfter, type Tail } from "@openmates/automation/runs/logs";
import { type Project, putSlot } from "@openmates/sdk";
import { RecentText } from "./recent-text.ts";

const SEND_MS = 300;
/** At worst six bytes of JSON each, which must fit in a slot. */
const TAIL_CHARACTERS = 32_000;
/** More than this between two uploads loses its middle, so that memory stays flat however much a run prints. */
const HELD_CHARACTERS = 1_000_000;
/** After this much of a run has been stored, only the end of the rest is. */
const STORED_CHARACTERS = 8_000_000;
const END_CHARACTERS = 100_000;

/** A run's output on its way to the relay: sealed segments in the log, and what follows them in a slot. */
export class Output {
  readonly #project: Project;
  readonly #run: StoredRun;
  #stored = 0;
  #held = new RecentText(HELD_CHARACTERS);
  /** Takes the place of what is held while that is uploaded. */
  #spare = new RecentText(HELD_CHARACTERS);
  #unsent = false;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void>;

  constructor(project: Project, run: StoredRun) {
    this.#project = project;
    this.#run = run;
    this.#sending = this.#findPlace().catch(() => {});
  }

  write(text: string): void {
    this.#held.append(text);
    this.#unsent = true;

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

  /** An earlier process may have died with the end of its output only in the slot. */
  async #findPlace(): Promise<void> {
    const segments = await this.#project.readLocal((view) => segmentsAfter(view, this.#run, 0));
    this.#stored = segments.at(-1)?.end ?? 0;
    const tail = this.#run.crashes > 0 ? await readTail(this.#project, this.#run) : undefined;
    if (tail?.start === this.#stored) {
      this.#spare.append(tail.text);
      this.#putBack(this.#spare);
    }
  }

  #putBack(earlier: RecentText): void {
    earlier.appendAll(this.#held);
    [this.#held, this.#spare] = [earlier, this.#held];
    this.#spare.clear();
  }

  async #send(last: boolean): Promise<void> {
    if (!this.#unsent && !(last && this.#held.length > 0)) return;
    const project = this.#project;
    const { id } = this.#run;
    this.#unsent = false;
    const long = this.#held.length > TAIL_CHARACTERS;
    if (this.#stored > STORED_CHARACTERS && long && !last) {
      this.#held.keepEnd(END_CHARACTERS);
      return;
    }
    if (last || long) await this.#storeHeld();
    if (this.#held.dropped > 0) return;
    const [text = ""] = this.#held.length > TAIL_CHARACTERS ? this.#held.pieces() : [this.#held.toString()];
    const tail: Tail = { start: this.#stored, text };
    await putSlot(project, id, last ? null : tail);
  }

  async #storeHeld(): Promise<void> {
    const project = this.#project;
    const { id } = this.#run;
    const taken = this.#held;
    if (taken.length === 0) return;
    [this.#held, this.#spare] = [this.#spare, taken];
    const gap = taken.dropped > 0 ? `\n[${taken.dropped.toLocaleString("en")} characters are left out]\n` : "";
    try {
      const stored = await uploadText(project, OUTPUT.subject(id), gap, taken.pieces());
      const segment: Segment = { start: this.#stored, end: this.#stored + gap.length + taken.length, text: stored };
      // Output must not outlive a run that was deleted meanwhile.
      await project.land(async (view) => ((await readRun(view, id)) ? [OUTPUT.put(id, segment, listing(stored))] : []));
      this.#stored = segment.end;
      taken.clear();
    } catch (error) {
      this.#putBack(taken);
      throw error;
    }
  }
}
