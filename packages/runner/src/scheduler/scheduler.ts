import { commitNow } from "@openmates/automation/commit";
import { orderIntent, readRun, type StoredRun, taskOf } from "@openmates/automation/records/run";
import { RunIndex } from "@openmates/automation/records/run-index";
import { isOpen } from "@openmates/automation/states";
import {
  type ActiveAi,
  Alarm,
  editIntents,
  nameOf,
  type Project,
  type ProjectView,
  type TaskSummary,
} from "@openmates/sdk";
import { readSetup, type Site, type Surroundings } from "../config/config.ts";
import { currentUse } from "../config/limits.ts";
import { carryOut } from "../job/execute.ts";
import { Job } from "../job/job.ts";
import { holdApproval } from "../merge/hold.ts";
import { followPullRequest, merge, tidyUnchanged } from "../merge/merge.ts";
import { obey } from "../merge/orders.ts";
import { reportOnRun } from "../reports/report.ts";
import { failing, moveIntents } from "../runs/transitions.ts";
import { type HeldLease, liveLeases, reportLease, takeLease, taskLease } from "../system/leases.ts";
import { endOrphan } from "../system/watchdog.ts";
import type { Load } from "./admission.ts";
import { type Decision, pickUp, tend } from "./decide.ts";
import { isLost, survey, type UnderReview } from "./due-work.ts";

const IDLE_MS = 60_000;
/** Another process frees a lease or a slot without a word. */
const BUSY_MS = 500;
const AFTER_ERROR_MS = 15_000;
const FIRST_POLL_MS = 2000;
/** A pause that nothing has renewed for this long belongs to work that has ended. */
const FORGET_MS = 60 * 60_000;
/** Beyond this many unanswered requests, no more of other people's tasks are put to the owner. */
const MOST_REQUESTS = 20;

export type Duty = "run" | "merge" | "report";

/** What all of a runner's projects share. */
export interface Pool {
  limitedUntil: Map<ActiveAi, number>;
  stations: Set<Station>;
}

export interface StationOptions extends Omit<Surroundings, "pulse"> {
  pool: Pool;
  /** In the foreground: the task, and what to do for it. */
  only?: { task: string; duties: Duty[] };
}

type Decide = (view: ProjectView, load: Load) => Promise<Decision | undefined>;

/** One project's share of a runner. Whenever anything changes, it looks at what is due and sets that going. */
export class Station {
  readonly project: Project;
  readonly jobs = new Set<Job>();
  /** Rung when a job's step changes, or a job comes or goes. */
  readonly activity = new Alarm();
  readonly #alarm = new Alarm();
  readonly #options: StationOptions;
  readonly #busy = new Set<Promise<void>>();
  /** By lease, or by pull request: when to try next, and for the latter how long the last pause was. */
  readonly #notBefore = new Map<string, { at: number; pause: number }>();
  /** The tasks that await review with nothing to merge. */
  #unchanged: string[] = [];
  #wakeAt = 0;
  /** Whether the last look found anything under way, or about to be. */
  #expecting = false;
  #failure: { error: unknown } | undefined;

  constructor(project: Project, options: StationOptions) {
    this.project = project;
    this.#options = options;
  }

  readonly wake = (): void => this.#alarm.ring();

  async site(): Promise<Site> {
    return { ...(await readSetup(this.project)), ...this.#options, pulse: this.activity.ring };
  }

  /** Resolves when the runner stops or, in the foreground, when nothing more will happen by itself. */
  async run(): Promise<void> {
    const { signal, only, pool } = this.#options;
    const haltJobs = (): void => {
      for (const job of this.jobs) job.halt(only ? "interrupted" : "shutdown");
      this.wake();
    };
    signal.addEventListener("abort", haltJobs);
    pool.stations.add(this);
    try {
      while (!signal.aborted && !this.#failure) {
        [this.#wakeAt, this.#expecting] = [Date.now() + IDLE_MS, this.#busy.size > 0];
        await this.#look().catch((error) => this.#failed("look", error));
        if (only && !this.#expecting && this.#busy.size === 0) break;
        await this.#alarm.sleep(this.#wakeAt - Date.now());
      }
    } finally {
      haltJobs();
      while (this.#busy.size > 0) await Promise.all(this.#busy);
      pool.stations.delete(this);
      signal.removeEventListener("abort", haltJobs);
    }
    if (this.#failure) throw this.#failure.error;
  }

  async #look(): Promise<void> {
    const { project } = this;
    const { only, pool } = this.#options;
    const site = await this.site();
    for (const [name, { at }] of this.#notBefore) if (at < Date.now() - FORGET_MS) this.#notBefore.delete(name);
    for (const job of this.jobs) {
      job.site = site;
      this.#track("notice", job.notice(), false);
    }
    // Read first, since a lease outlasts its job's last write: a run that is active and has none has crashed.
    const leases = await liveLeases(project.session);
    const found = await RunIndex.use(project, false, (view, index) => survey(view, index, site, only?.task));
    const load: Load = { ...(await currentUse(project.session, site.limits)), limitedUntil: pool.limitedUntil };
    const isFree = (lease: string): boolean => {
      if (leases.has(lease) && this.#busy.size === 0) this.#expect(BUSY_MS);
      return !leases.has(lease) && this.#isDue(lease) && !site.signal.aborted;
    };
    const does = (duty: Duty): boolean => !only || only.duties.includes(duty);

    const unchanged = found.reviews.flatMap(({ task, run }) => (run.commit ? [] : task.id));
    for (const id of this.#unchanged.filter((id) => !unchanged.includes(id)))
      this.#track("tidy", tidyUnchanged(site, id), false);
    this.#unchanged = unchanged;
    for (const review of found.reviews) {
      if (does("merge") && isFree(taskLease(project.id, review.task.id))) await this.#review(site, review);
      const lease = reportLease(project.id, review.task.id);
      if (!does("report") || !review.reportDue || !isFree(lease)) continue;
      if (await this.#under(lease, site.limits.runs, site, (held) => reportOnRun(site, held, review.task.id)))
        load.freeSlots--;
    }
    for (const { id, task, agent, notBefore } of does("run") ? found.own : []) {
      if (agent && notBefore) pool.limitedUntil.set(agent, Math.max(notBefore, pool.limitedUntil.get(agent) ?? 0));
      if (!isFree(taskLease(project.id, task))) continue;
      await this.#act(site, load, task, async (view, load) => {
        const run = await readRun(view, id);
        return run && isOpen(run.state) ? tend(view, site, load, await taskOf(view, task), run) : undefined;
      });
    }
    let requests = found.own.filter(({ state }) => state === "needs_approval").length;
    for (const { id } of found.offers) {
      if (!isFree(taskLease(project.id, id))) continue;
      const decision = await this.#act(site, load, id, async (view, load) => {
        const task = await taskOf(view, id);
        const decision = task?.status === "todo" ? await pickUp(view, site, load, task) : undefined;
        return decision?.move?.run.approval && requests >= MOST_REQUESTS ? undefined : decision;
      });
      if (decision?.move?.run.approval) requests++;
      if (decision?.wait?.passing && load.freeSlots <= 0) break;
    }
    for (const run of found.lost) await this.#markLost(run);
  }

  /** Decides from the replica, and once more under the lease and inside the write, where no race can come between. */
  async #act(site: Site, load: Load, taskId: string, decide: Decide): Promise<Decision | undefined> {
    const { project } = this;
    const name = taskLease(project.id, taskId);
    const first = await project.readLocal((view) => decide(view, load));
    if (first?.wait?.until) this.#wakeAt = Math.min(this.#wakeAt, Date.now() + (first.wait.until - load.now) * 1000);
    if (first?.wait?.passing) this.#expecting = true;
    if (first?.wait?.passing && load.freeSlots <= 0) this.#wantSlot();
    if (!first?.move) return first;

    let landed = (): void => {};
    const written = new Promise<void>((resolve) => {
      landed = resolve;
    });
    const work = async (lease: HeldLease): Promise<void> => {
      const begun = await this.#write(site, lease, taskId, async (view) => {
        const decision = await decide(view, load);
        return decision?.begins && !first.begins ? undefined : decision;
      });
      if (!begun) return;
      load.freeSlots--;
      const [job, task] = begun;
      this.jobs.add(job);
      landed();
      if (site.signal.aborted) job.halt("shutdown");
      await carryOut(job, task).finally(() => this.jobs.delete(job));
    };
    if (await this.#under(name, first.begins ? site.limits.runs : undefined, site, work, landed)) await written;
    return first;
  }

  async #write(
    site: Site,
    lease: HeldLease,
    taskId: string,
    decide: (view: ProjectView) => Promise<Decision | undefined>,
  ) {
    let decision: Decision | undefined;
    return this.project.write({
      queue: false,
      async plan(view, newId) {
        decision = await decide(view);
        return decision?.move
          ? moveIntents(view, site, decision.run, await taskOf(view, taskId), decision.move, newId)
          : [];
      },
      async result(view): Promise<[Job, TaskSummary] | undefined> {
        const [run, task] = [decision?.move && (await readRun(view, decision.run.id)), await taskOf(view, taskId)];
        const [event, message = ""] = decision?.move?.notice ?? [];
        if (event && task) site.announce({ event, message, task: nameOf(view, task), title: task.card.title });
        return decision?.begins && run && task
          ? [new Job(site, lease, nameOf(view, task), run, task), task]
          : undefined;
      },
    });
  }

  async #review(site: Site, { task, run, mergeDue, holdDue, orderDue }: UnderReview): Promise<void> {
    const name = taskLease(this.project.id, task.id);
    if (holdDue) return void (await this.#under(name, undefined, site, () => holdApproval(site, task.id)));
    if (orderDue) return void (await this.#under(name, undefined, site, () => obey(site, task.id)));
    const polls = run.pullRequest && run.merge?.state !== "merged" && !site.foreground;
    // A pull request that waits in a merge queue stays due, so that is looked at no more often either.
    const key = `${run.id} ${mergeDue} ${run.merge?.order}`;
    if (!(mergeDue || polls) || (site.foreground && this.#notBefore.has(key)) || !this.#isDue(key)) return;
    const act = mergeDue ? merge : followPullRequest;
    if (!(await this.#under(name, undefined, site, () => act(site, task.id)))) return;
    const pause = Math.min(2 * (this.#notBefore.get(key)?.pause ?? FIRST_POLL_MS / 2), IDLE_MS);
    this.#notBefore.set(key, { at: Date.now() + pause, pause });
  }

  #markLost({ id }: StoredRun): Promise<void> {
    const { task: edit = {} } = failing(
      "lost",
      "The run is lost: its computer has said nothing since well past its time limit.",
    );
    return commitNow(this.project, async (view, newId) => {
      const run = await readRun(view, id);
      const task = run && (await taskOf(view, run.task));
      if (!run || !task || !(await isLost(view, run, this.project.session.now()))) return [];
      return editIntents(
        view,
        task,
        { ...edit, also: [orderIntent(run, { type: "lost" })] },
        { caller: undefined, newId },
      );
    });
  }

  /** Starts `work` if the lease, and with `slots` a slot, can be had. It does not wait for it. */
  async #under(
    name: string,
    slots: number | undefined,
    site: Site,
    work: (lease: HeldLease) => Promise<void>,
    ended?: () => void,
  ): Promise<boolean> {
    const lease = await takeLease(this.project.session, name, slots);
    if (!lease) this.#wantSlot();
    else {
      const working = endOrphan(lease, site.computer.env).then(() => work(lease));
      this.#track(name, working.finally(() => lease.release()).finally(ended), true);
    }
    return !!lease;
  }

  #track(name: string, work: Promise<void>, freesSlot: boolean): void {
    const tracked = work
      .catch((error) => this.#failed(name, error))
      .finally(() => {
        this.#busy.delete(tracked);
        if (!freesSlot) return void (this.#busy.size === 0 && this.wake());
        this.activity.ring();
        // This station goes last, so that a project with a long backlog does not keep every slot to itself.
        const { stations } = this.#options.pool;
        for (const other of stations) if (other !== this) other.wake();
        setTimeout(this.wake, stations.size > 1 ? 50 : 0);
      });
    this.#busy.add(tracked);
  }

  #wantSlot(): void {
    for (const { jobs } of this.#options.pool.stations) for (const job of jobs) if (job.isAsking) job.yieldSlot();
    this.#expect(this.#busy.size > 0 ? 10 * BUSY_MS : BUSY_MS);
  }

  #expect(milliseconds: number): void {
    this.#expecting = true;
    this.#wakeAt = Math.min(this.#wakeAt, Date.now() + milliseconds);
  }

  #isDue(name: string): boolean {
    const at = this.#notBefore.get(name)?.at ?? 0;
    if (at > Date.now()) this.#wakeAt = Math.min(this.#wakeAt, at);
    return at <= Date.now();
  }

  #failed(name: string, error: unknown): void {
    if (this.#options.only) this.#failure ??= { error };
    else
      this.#options.announce({ event: "error", task: this.project.name, title: "", message: (error as Error).message });
    this.#notBefore.set(name, { at: Date.now() + AFTER_ERROR_MS, pause: AFTER_ERROR_MS });
    this.#expect(this.#options.only ? 0 : AFTER_ERROR_MS);
  }
}
