import { randomBytes, toHex } from "@openmates/crypto";
import { steadyNow } from "#clock";
import type { Progress } from "../model/notice.ts";
import { ignoring } from "../util/ignoring.ts";
import type { Session } from "./session.ts";

const UNFINISHED = "unfinished";
/** After a call has waited this long for a job that others left, no call does so for a while. */
const LONG_WAIT_MS = 20_000;
const REST_SECONDS = 600;
/** A request that takes long says so several times a second. */
const STILL_SLOW_MS = 1500;

/** Kept on the device, so that a job outlasts its process. */
interface Unfinished {
  /** The name of each job → a mark that changes whenever there is more to do. */
  jobs: Record<string, string>;
  waitedLongAt?: number;
}

interface Job {
  relay: string;
  /** What it has yet to do. */
  next?: () => Promise<unknown>;
  ended: Promise<void>;
}

/**
 * The work that everyday calls do not wait for when a relay is slow. It goes on in this session, then in a process of
 * its own if the platform can start one. Where neither got it done, the next call waits for it.
 */
export class Background {
  readonly #session: Session;
  readonly #running = new Map<string, Job>();
  readonly #listeners = new Set<(relay: string) => void>();
  readonly #lastSlow = new Map<string, { progress: Progress; at: number }>();
  #isClosed = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Hears that a request to this relay is taking long. */
  noteSlow(relay: string, progress: Progress): void {
    this.#lastSlow.set(relay, { progress, at: steadyNow() });
    for (const listener of this.#listeners) listener(relay);
  }

  isWaitingFor(relay: string): boolean {
    return [...this.#running.values()].some((job) => job.relay === relay);
  }

  /** How far a request to this relay has got, if one of this session's is taking long now. */
  progressWith(relay: string): Progress | null {
    const last = this.#lastSlow.get(relay);
    return last && steadyNow() - last.at < STILL_SLOW_MS ? last.progress : null;
  }

  /** Whether this session, or the process that finishes jobs, is still at a job that a slow relay held up. */
  async isUnderWay(name: string): Promise<boolean> {
    if (this.#running.has(name)) return true;
    return !!(await this.unfinished())[name] && !!(await this.#session.platform.finisher?.())?.isRunning();
  }

  /** The jobs that any process has left unfinished, with their marks. */
  async unfinished(): Promise<Unfinished["jobs"]> {
    return (await this.#read()).jobs;
  }

  /** Whether a job was left earlier, and nothing is seeing to it. */
  async isNeglected(name: string): Promise<boolean> {
    const { jobs, waitedLongAt = 0 } = await this.#read();
    if (!jobs[name] || this.#running.has(name) || Math.abs(this.#session.now() - waitedLongAt) < REST_SECONDS)
      return false;
    return !(await this.#session.platform.finisher?.())?.isRunning();
  }

  /** Does a neglected job while its caller waits. */
  async waitFor<T>(name: string, work: () => Promise<T>): Promise<T> {
    const began = steadyNow();
    try {
      return await work();
    } finally {
      await this.#update((unfinished) => {
        delete unfinished.jobs[name];
        if (steadyNow() - began > LONG_WAIT_MS) unfinished.waitedLongAt = this.#session.now();
      });
    }
  }

  /** Does a job that was left. If it throws it stays unfinished, so that a caller who waits gets to see why. */
  async finish(name: string, work: () => Promise<unknown>): Promise<void> {
    const mark = (await this.unfinished())[name];
    await work();
    if (!this.#isClosed) await this.#update(({ jobs }) => jobs[name] === mark && delete jobs[name]);
  }

  /** Leaves a job to go on by itself. One that is running goes round once more. */
  async leave(name: string, relay: string, work: () => Promise<unknown>): Promise<void> {
    await this.#update(({ jobs }) => Object.assign(jobs, { [name]: toHex(randomBytes(8)) }));
    const running = this.#running.get(name);
    if (running) running.next = work;
    if (running || this.#isClosed) return;
    const job: Job = { relay, next: work, ended: Promise.resolve() };
    this.#running.set(name, job);
    job.ended = this.#run(name, job);
  }

  /** Waits for work that a call does on the side, but only while the relays are quick. Says whether it is done. */
  async inPassing(name: string, work: () => Promise<unknown>): Promise<boolean> {
    if (this.#running.has(name)) return false;
    let listener = (_relay: string): void => {};
    const slow = new Promise<string>((resolve) => {
      listener = resolve;
    });
    this.#listeners.add(listener);
    const working = work();
    const relay = await Promise.race([working.then(() => undefined), slow]).finally(() =>
      this.#listeners.delete(listener),
    );
    if (relay === undefined) return true;
    const waits = await this.isNeglected(name);
    await (waits ? this.waitFor(name, () => working) : this.leave(name, relay, () => working));
    return waits;
  }

  /** Ends the jobs that are running, and hands them on. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const jobs = [...this.#running.values()];
    if (jobs.length === 0) return;
    await this.#session.endRequests();
    await Promise.all(jobs.map(({ ended }) => ended));
    (await this.#session.platform.finisher?.())?.start();
  }

  async #run(name: string, job: Job): Promise<void> {
    for (let work = job.next; work && !this.#isClosed; work = job.next) {
      job.next = undefined;
      await this.finish(name, work).catch(() => {});
    }
    this.#running.delete(name);
  }

  async #read(): Promise<Unfinished> {
    return (await this.#session.readDevice((data) => data.get<Unfinished>(UNFINISHED))) ?? { jobs: {} };
  }

  /** Reading must still work with a full disk or a busy store. */
  async #update(change: (unfinished: Unfinished) => unknown): Promise<void> {
    await this.#session
      .updateDevice(async (data) => {
        const unfinished = (await data.get<Unfinished>(UNFINISHED)) ?? { jobs: {} };
        change(unfinished);
        await data.set(UNFINISHED, unfinished);
      })
      .catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
  }
}
