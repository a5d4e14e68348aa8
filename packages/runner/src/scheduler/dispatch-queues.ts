import { DEFAULT_FOLDER } from "@openmates/automation/computer/settings";
import { holdsQueue, type QueueEntry, readQueues } from "@openmates/automation/review/queue";
import { hashFields, pause } from "@openmates/sdk";
import { MergedCheck } from "../job/merged-check.ts";
import { commandsOf } from "../merge/land.ts";
import { updateOutlooks } from "../merge/outlook.ts";
import { advanceQueue, type Round } from "../merge/queue.ts";
import type { Runtime } from "../runs/runtime.ts";
import { type HeldLease, liveLease, outlookLease, queueLease, RUNNER_LEASE } from "../system/leases.ts";
import type { UnderReview } from "./due-work.ts";
import type { Pass, Workers } from "./workers.ts";

const FIRST_POLL_MS = 500;
const LONGEST_POLL_MS = 15_000;
/** Outlooks are renewed no sooner than the first, and no later than the second. */
const [OUTLOOK_GAP_MS, OUTLOOK_POLL_MS] = [5000, 60_000];

/** Starts the landing queues of one project, and keeps its reviews' outlooks current. */
export class QueueDispatcher {
  readonly #workers: Workers;
  readonly #readRuntime: () => Promise<Runtime>;
  readonly #heldSince = new Map<string, number>();
  readonly #parked = new Set<string>();

  constructor(workers: Workers, readRuntime: () => Promise<Runtime>) {
    this.#workers = workers;
    this.#readRuntime = readRuntime;
  }

  async dispatchLandings(pass: Pass): Promise<void> {
    const { project, only } = pass.runtime;
    const all = await project.readLocal(readQueues);
    if (all.length === 0) for (const known of [this.#heldSince, this.#parked]) known.clear();
    const own = all.filter(
      ({ run }) => run.computer === project.session.device.id && (!only || run.task === only.task),
    );
    for (const entry of new Map(own.map((entry) => [entry.queue, entry])).values()) {
      const entries = all.filter(({ queue }) => queue === entry.queue);
      // With a runner up, a command only waits for the outcome, and only if nothing comes before its task.
      if (!only || !(await liveLease(project.session, RUNNER_LEASE))) await this.#start(pass, entry, entries);
      else if (!entry.delay && entries.find(holdsQueue) === entry) this.#workers.wakeups.expect(FIRST_POLL_MS);
    }
  }

  async dispatchOutlooks({ runtime, isFree }: Pass, reviews: UnderReview[]): Promise<void> {
    const { wakeups } = this.#workers;
    const name = outlookLease(runtime.project.id);
    const open = reviews.filter(({ isApproved }) => !isApproved).map(({ task }) => task.id);
    // Work that lands or is handed in changes the key, and so brings the next look forward.
    const key = hashFields(name, ...reviews.map(({ run }) => `${run.id} ${run.commit}`));
    if (open.length === 0 || (runtime.only && wakeups.wasTried(key)) || !wakeups.isDue(key) || !isFree(name)) return;
    const look = () => updateOutlooks(runtime, open, { fetch: !runtime.only });
    if (!(await this.#workers.start(runtime, name, look))) return;
    wakeups.backOff(key, OUTLOOK_POLL_MS);
    wakeups.backOff(name, OUTLOOK_GAP_MS);
  }

  async #start({ runtime, isFree }: Pass, { queue, run, base }: QueueEntry, entries: QueueEntry[]): Promise<void> {
    const { wakeups } = this.#workers;
    // By the folder's path, since two projects may share a repository.
    const id = hashFields("landing queue", runtime.folders.get(run.folder ?? DEFAULT_FOLDER) ?? queue, base).slice(
      0,
      12,
    );
    // A queue that has changed is looked at at once, and one that has not is polled.
    const states = entries.map(({ run, order, after, delay }) => [
      run.id,
      order,
      after.length,
      delay?.holds,
      delay?.paused?.tip,
    ]);
    const key = hashFields(id, commandsOf(runtime), JSON.stringify(states));
    if ((runtime.only && wakeups.wasTried(key)) || !isFree(queueLease(id)) || !wakeups.isDue(key)) return;
    const work = (lease: HeldLease) =>
      this.#advance(runtime, queue, new MergedCheck(runtime, lease, run.folder, `landing.${id}`));
    if (await this.#workers.start(runtime, queueLease(id), work)) wakeups.backOff(key, undefined, LONGEST_POLL_MS);
  }

  async #advance(runtime: Runtime, queue: string, merged: MergedCheck): Promise<void> {
    let current = runtime;
    const round: Round = {
      runtime: async () => {
        current = await this.#readRuntime();
        return current;
      },
      check: (commit, base, signal) => merged.run(current, commit, base, signal),
      onTried: this.#workers.wakeups.wake,
      heldSince: this.#heldSince,
      parked: this.#parked,
    };
    let waits = false;
    try {
      waits = await advanceQueue(queue, round);
      for (let wait = FIRST_POLL_MS; waits && runtime.only; wait = Math.min(2 * wait, LONGEST_POLL_MS)) {
        await pause(wait, runtime.signal);
        waits = await advanceQueue(queue, round);
      }
    } catch (error) {
      if (!runtime.signal.aborted) throw error;
    } finally {
      if (!waits || runtime.signal.aborted) await merged.putAway();
    }
  }
}
