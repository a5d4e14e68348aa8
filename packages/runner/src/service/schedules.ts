import { SCHEDULE } from "@openmates/automation/records/schedule";
import { firstTime, makeDueTasks } from "@openmates/automation/schedules/agenda";
import { receiveDeliveries } from "@openmates/automation/schedules/deliveries";
import { projectSettings } from "@openmates/automation/trust/shared-records";
import { Alarm, hasCode, type Project, VOUCH } from "@openmates/sdk";
import { wallClock } from "../system/clock.ts";

const RETRY_SECONDS = 5;

/** A project's schedules and webhooks, as a runner serves them. */
export class ScheduleService {
  readonly #project: Project;
  readonly #report: (message: string) => void;
  readonly #alarm = new Alarm();
  #wakeAt = 0;
  /** When `#wakeAt` was worked out. A clock that is put back before that makes it void. */
  #plannedAt = 0;
  #settings = "";
  /** Names the webhooks that are being served, and their versions. */
  #hooks = "";
  #receiving: { stop: AbortController; done: Promise<void> } | undefined;

  constructor(project: Project, report: (message: string) => void) {
    this.#project = project;
    this.#report = report;
  }

  /** Give it every update of the project's watch. */
  hear({ reset, changes }: { reset: boolean; changes: { subject: string }[] }): void {
    const kinds = ["log", SCHEDULE.kind, VOUCH.kind];
    if (!reset && !changes.some(({ subject }) => kinds.includes(subject.split(":")[0] as string))) return;
    this.#wakeAt = 0;
    this.#alarm.ring();
  }

  /** Creates the tasks of any schedule that is due. If none is, it opens no schedule. */
  async step(): Promise<void> {
    const now = this.#project.session.now();
    const settings = JSON.stringify(await projectSettings(this.#project));
    if (now >= this.#plannedAt && now < this.#wakeAt && settings === this.#settings) return;
    [this.#settings, this.#plannedAt, this.#wakeAt] = [settings, now, Infinity];
    let next = now + RETRY_SECONDS;
    try {
      const agenda = await makeDueTasks(this.#project, { asRunner: true });
      next = firstTime(Object.values(agenda).filter(({ time = now }) => time > now));
      const hooks = Object.entries(agenda).filter(([, { hook }]) => hook);
      const named = hooks.length > 0 ? JSON.stringify([hooks, settings]) : "";
      if (named !== this.#hooks) await this.#receive(hooks.map(([id]) => id));
      this.#hooks = named;
    } catch (error) {
      if (!hasCode(error, "RELAY_UNREACHABLE")) this.#report(`Schedules: ${(error as Error).message}`);
    }
    // A change may have been heard meanwhile.
    this.#wakeAt = Math.min(this.#wakeAt, next);
  }

  /** Reads the clock on each second, since a timer stands still while the computer sleeps. */
  async serve(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", this.#alarm.ring);
    try {
      while (!signal.aborted) {
        await this.step();
        await this.#alarm.sleep(1002 - (wallClock(this.#project.session) % 1000));
      }
    } finally {
      await this.#receive([]);
    }
  }

  async #receive(schedules: string[]): Promise<void> {
    this.#receiving?.stop.abort();
    await this.#receiving?.done;
    this.#receiving = undefined;
    if (schedules.length === 0) return;
    const stop = new AbortController();
    this.#receiving = { stop, done: receiveDeliveries(this.#project, schedules, stop.signal, this.#report) };
  }
}
