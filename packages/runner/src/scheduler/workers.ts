import { type ActiveAi, Alarm } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import type { Job } from "../job/job.ts";
import type { Runtime } from "../runs/runtime.ts";
import { type HeldLease, type Lease, takeLease } from "../system/leases.ts";
import { endOrphan } from "../system/watchdog.ts";
import type { Load, RateLimit } from "./admission.ts";
import { Wakeups } from "./wakeups.ts";

/** How often to look for a lease or a slot, which another process frees without telling anyone. */
const BUSY_MS = 500;

/** What all of a runner's projects share. */
export class Pool {
  readonly limitedUntil = new Map<ActiveAi, RateLimit>();
  readonly members = new Set<Workers>();
}

/** One project's work in progress. Each piece holds a lease, so that no other process on this computer does it too. */
export class Workers {
  readonly jobs = new Set<Job>();
  /** Rung when a job's step changes, or a job comes or goes. */
  readonly activity = new Alarm();
  readonly wakeups = new Wakeups();
  readonly #busy = new Set<Promise<void>>();
  readonly #pool: Pool;
  readonly #onError: (name: string, error: Error) => void;

  constructor(pool: Pool, onError: (name: string, error: Error) => void) {
    this.#pool = pool;
    this.#onError = onError;
  }

  get isBusy(): boolean {
    return this.#busy.size > 0;
  }

  /** Whether work under this lease may be tried now, given the `leases` that are held. */
  isFree(name: string, leases: Map<string, Lease>): boolean {
    if (leases.has(name) && !this.isBusy) this.wakeups.expect(BUSY_MS);
    return !leases.has(name) && this.wakeups.isDue(name);
  }

  /** Starts `work` if the lease can be had, and with `needsSlot` a slot too. It does not wait for it. */
  async start(
    { project, limits }: RunnerConfig,
    name: string,
    work: (lease: HeldLease) => Promise<void>,
    { needsSlot = false, onEnd = (): void => {} } = {},
  ): Promise<boolean> {
    const lease = await takeLease(project.session, name, needsSlot ? limits.runs : undefined);
    if (lease) {
      const working = endOrphan(lease).then(() => work(lease));
      this.track(name, working.finally(() => lease.release()).finally(onEnd), () => this.#afterRelease());
    } else this.wantSlot();
    return !!lease;
  }

  /** Counts `work` as in progress until it ends, and reports its failure. */
  track(name: string, work: Promise<void>, after = (): void => void (this.isBusy || this.wakeups.wake())): void {
    const tracked = work
      .catch((error) => this.#onError(name, error))
      .finally(() => {
        this.#busy.delete(tracked);
        after();
      });
    this.#busy.add(tracked);
  }

  /** Has every job that only waits for a permission give up its slot, and looks again soon. */
  wantSlot(): void {
    for (const { jobs } of this.#pool.members) for (const job of jobs) if (job.isAsking) job.yieldSlot();
    this.wakeups.expect(this.isBusy ? 10 * BUSY_MS : BUSY_MS);
  }

  async drain(): Promise<void> {
    while (this.isBusy) await Promise.all(this.#busy);
  }

  #afterRelease(): void {
    const { members } = this.#pool;
    this.activity.ring();
    // This project goes last, so that one with a long backlog does not keep every slot to itself.
    for (const other of members) if (other !== this) other.wakeups.wake();
    setTimeout(this.wakeups.wake, members.size > 1 ? 50 : 0);
  }
}

/** What one pass of a scheduler works with. */
export interface Pass {
  runtime: Runtime;
  load: Load;
  workers: Workers;
  isFree(lease: string): boolean;
}
