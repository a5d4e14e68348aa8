import { nameOf, type ProjectView, type TaskSummary } from "@openmates/sdk";
import type { Step } from "../tracker/service.ts";
import type { Round } from "./pull.ts";
import { findUnsent, pushTask, readOwn, type Unsent } from "./push.ts";
import type { Checkpoint } from "./settings.ts";
import { changedTasks } from "./watchlist.ts";

/** For a task with no open run. */
const RESTING: Partial<Record<TaskSummary["status"], Step>> = {
  blocked: { phase: "Waiting on you" },
  failed: { phase: "Failed" },
};

/** For one round, so that thousands of waiting runs do not keep it from the next. */
const MOST_STEPS = 20;

const labelOf = (view: ProjectView, task: TaskSummary): string => task.card.aliases?.[0] ?? nameOf(view, task);

/** The half of a round that sends the project's changes out. */
export class Pusher {
  head: Checkpoint["head"];
  /** Tasks that may have something to send. */
  readonly waiting: Set<string>;
  readonly steps: Checkpoint["steps"];
  readonly #round: Round;

  constructor(round: Round, { head, tasks, steps }: Checkpoint) {
    this.#round = round;
    this.head = head;
    this.waiting = new Set(tasks);
    this.steps = steps;
  }

  async send(): Promise<void> {
    const { project, runner, adapter } = this.#round;
    const running = await runner.steps(project);
    const jobs: { id: string; name: string; unsent: Unsent | undefined; step: string | undefined }[] = [];
    await project.readLocal(async (view) => {
      for (const id of await changedTasks(view, this.head)) this.waiting.add(id);
      this.head = await view.head();
      for (const id of new Set([...this.waiting, ...running.keys(), ...Object.keys(this.steps)])) {
        const task = (await readOwn(view, this.#round, id))?.task;
        const unsent = task && this.waiting.has(id) ? await findUnsent(view, this.#round, id) : undefined;
        const current = task && (running.get(id) ?? RESTING[task.status]);
        const step = current && adapter.stepText(current);
        if (!task) delete this.steps[id];
        if (task && (unsent || step !== this.steps[id])) jobs.push({ id, name: labelOf(view, task), unsent, step });
        else this.#finish(id);
      }
    });
    let stepsLeft = MOST_STEPS;
    // Real changes go first, and then the steps that would otherwise show something no longer true.
    const rank = ({ id, unsent }: (typeof jobs)[number]): number => (unsent ? 0 : id in this.steps ? 1 : 2);
    for (const { id, name, unsent, step } of jobs.sort((a, b) => rank(a) - rank(b))) {
      if (this.#round.dryRun) {
        if (unsent) this.#countOnly(unsent);
      } else if (this.#round.tally.isDue(id) && (unsent || stepsLeft-- > 0)) {
        await this.#sendOne(id, !!unsent, step).catch((error) => this.#round.tally.failed(id, name, error));
      }
    }
  }

  #countOnly({ synced, fields, move, pullRequest, comments }: Unsent): void {
    const updated = Object.keys(fields).length > 0 || !!move || !!pullRequest;
    this.#round.tally.count("pushed", { created: !synced.state.card, updated, comments: comments.length });
    this.waiting.delete(synced.task.id);
  }

  async #sendOne(id: string, hasUnsent: boolean, step: string | undefined): Promise<void> {
    if (hasUnsent) {
      const { pulled, ...pushed } = await pushTask(this.#round, id);
      this.#round.tally.count("pushed", pushed);
      if (pulled) this.#round.tally.count("pulled", pulled);
      if (pushed.again) return;
    }
    if (step !== this.steps[id]) await this.#showStep(id, step);
    this.#finish(id);
  }

  /** A step only ever goes out and may be set twice, so it needs no lease and leaves nothing in the log. */
  async #showStep(id: string, step: string | undefined): Promise<void> {
    const { project, adapter } = this.#round;
    const state = (await project.readLocal((view) => readOwn(view, this.#round, id)))?.state;
    const [ticket] = state?.card ? await adapter.tickets([state.card]) : [];
    // Its move must be read first: after this write, Notion would name the bridge as the mover.
    if (ticket && !ticket.archived && ticket.column?.id !== state?.column) return;
    if (ticket && !ticket.archived && ticket.step !== (step ?? null)) await adapter.showStep(ticket, step ?? null);
    if (step) this.steps[id] = step;
    else delete this.steps[id];
  }

  #finish(id: string): void {
    this.waiting.delete(id);
    if (this.#round.tally.troubles[id]) this.#round.tally.succeeded(id);
  }
}
