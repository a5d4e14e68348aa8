import { performance } from "node:perf_hooks";
import type { Duty } from "@openmates/automation/computer/local-runner";
import { RunIndex } from "@openmates/automation/records/run-index";
import { type Project, pause, settledNow } from "@openmates/sdk";
import { readConfig } from "../config/config.ts";
import { currentUsage } from "../config/limits.ts";
import { tidyUnchanged } from "../merge/clean-up.ts";
import { withdrawLapsed } from "../merge/withdraw.ts";
import { errorIn, type RunnerOptions, type Runtime } from "../runs/runtime.ts";
import { liveLeases } from "../system/leases.ts";
import { QueueDispatcher } from "./dispatch-queues.ts";
import { dispatchMerge, dispatchReport } from "./dispatch-reviews.ts";
import { dispatchRuns, markLost } from "./dispatch-runs.ts";
import { findDueWork } from "./due-work.ts";
import { type Pass, type Pool, Workers } from "./workers.ts";

const AFTER_ERROR_MS = 15_000;
/** A pass blocks the process, so passes back to back would hold up each step of every run and landing. */
const [REST_PER_PASS, LONGEST_REST_MS] = [4, 1000];

/** One project's part of a runner. Whenever anything changes, it makes a pass: it finds what is due and starts that. */
export class Scheduler {
  readonly project: Project;
  readonly workers: Workers;
  readonly #queues: QueueDispatcher;
  readonly #pool: Pool;
  readonly #options: RunnerOptions;
  /** The tasks that await review with nothing to merge. */
  #unchanged: string[] = [];
  #failure: Error | undefined;

  constructor(project: Project, pool: Pool, options: RunnerOptions) {
    this.project = project;
    this.#pool = pool;
    this.#options = options;
    this.workers = new Workers(pool, (name, error) => this.#failed(name, error));
    this.#queues = new QueueDispatcher(this.workers, () => this.runtime());
  }

  /** Reads the settings anew, so that a change takes effect without a restart. */
  async runtime(): Promise<Runtime> {
    return { ...(await readConfig(this.project)), ...this.#options, onStep: this.workers.activity.ring };
  }

  /** Resolves when the runner stops or, in the foreground, when nothing more will happen by itself. */
  async run(): Promise<void> {
    const { signal, only } = this.#options;
    const { workers } = this;
    const haltJobs = (): void => {
      for (const job of workers.jobs) job.halt(only ? "interrupted" : "shutdown");
      workers.wakeups.wake();
    };
    signal.addEventListener("abort", haltJobs);
    this.#pool.members.add(workers);
    try {
      while (!signal.aborted && !this.#failure) {
        workers.wakeups.beginPass(workers.isBusy);
        const before = performance.eventLoopUtilization();
        await this.#pass().catch((error) => this.#failed("pass", error));
        const { active } = performance.eventLoopUtilization(before);
        if (only && !workers.wakeups.expecting && !workers.isBusy) break;
        if (workers.isBusy) await pause(Math.min(REST_PER_PASS * active, LONGEST_REST_MS), signal);
        await workers.wakeups.sleep();
      }
    } finally {
      haltJobs();
      await workers.drain();
      this.#pool.members.delete(workers);
      signal.removeEventListener("abort", haltJobs);
    }
    if (this.#failure) throw this.#failure;
  }

  async #pass(): Promise<void> {
    const { project, workers } = this;
    const runtime = await this.runtime();
    for (const job of workers.jobs) {
      job.runtime = runtime;
      workers.track("refresh", job.refresh());
    }
    // Read first, since a lease outlasts its job's last write: a run that is active and has none has crashed.
    const leases = await liveLeases(project.session);
    const due = await RunIndex.use(project, false, (view, index) => findDueWork(view, index, runtime));
    const usage = await currentUsage(project.session, runtime.limits);
    const load = { ...usage, settledNow: await settledNow(project.session), limitedUntil: this.#pool.limitedUntil };
    const isFree = (lease: string): boolean => workers.isFree(lease, leases) && !runtime.signal.aborted;
    const pass: Pass = { runtime, load, workers, isFree };
    const does = (duty: Duty): boolean => runtime.only?.duties.includes(duty) ?? true;

    const unchanged = due.reviews.flatMap(({ task, run }) => (run.commit ? [] : task.id));
    for (const id of this.#unchanged) if (!unchanged.includes(id)) workers.track("tidy", tidyUnchanged(project, id));
    this.#unchanged = unchanged;
    for (const review of due.reviews) {
      if (does("merge")) await dispatchMerge(pass, review, due.reviews);
      if (does("report")) await dispatchReport(pass, review);
    }
    if (does("merge")) await withdrawLapsed(runtime);
    if (does("land")) await this.#queues.dispatchLandings(pass);
    if (does("report")) await this.#queues.dispatchOutlooks(pass, due.reviews);
    if (does("run")) await dispatchRuns(pass, due);
    for (const run of due.lost) await markLost(project, run);
  }

  /** A command in the foreground ends with the error. A runner announces it, and tries that work again later. */
  #failed(name: string, error: Error): void {
    const { only, announce } = this.#options;
    if (only) this.#failure ??= error;
    else announce(errorIn(this.project, error));
    this.workers.wakeups.backOff(name, AFTER_ERROR_MS);
    this.workers.wakeups.expect(only ? 0 : AFTER_ERROR_MS);
  }
}
