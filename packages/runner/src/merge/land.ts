import type { RunValue } from "@openmates/automation/records/run-schema";
import type { QueueEntry } from "@openmates/automation/review/queue";
import { fail, hasCode, hashFields, type ProjectView, pause } from "@openmates/sdk";
import { type RunnerConfig, repositoryOf } from "../config/config.ts";
import { isOutage } from "../forge/outage.ts";
import { type Base, fastForward, findBase } from "../git/base.ts";
import { combine } from "../git/merge-tree.ts";
import { pushCommit } from "../git/push.ts";
import type { Repository } from "../git/repository.ts";
import type { Runtime } from "../runs/runtime.ts";
import { applyDecision, type Transition } from "../runs/transitions.ts";
import { type HeldLease, takeLease, taskLease } from "../system/leases.ts";
import { cleanUp } from "./clean-up.ts";
import { type Merging, readMerging, recordMerge } from "./merge.ts";
import { requireUnmoved } from "./moved-branch.ts";
import { forgeFor, landOnForge, wasMergedOnForge } from "./on-forge.ts";
import { causeOf } from "./publish.ts";
import { BaseUnreachable, Conflict, commitToMerge, reviewedBase } from "./reviewed.ts";
import { FORGE_REASON, sendBack } from "./send-back.ts";

const LEASE_POLL_MS = 100;
const APPROVAL_POLL_MS = 2000;
const OUTAGE = "Its remote does not take requests for now. It stays approved, and a runner tries again.";

/** A command that failed on a commit's files. */
export interface CheckFailure {
  step: "set-up command" | "check";
  output: string;
}

/** Runs the set-up command and the check on a commit's files alone. Undefined if both pass. */
export type Checker = (commit: string, base: Base, signal: AbortSignal) => Promise<CheckFailure | undefined>;

export type Pause = NonNullable<NonNullable<RunValue["delay"]>["paused"]>;

/**
 * How a try ended. After `passed`, the next entry may go. `held` and `unreachable` keep its turn until later, and
 * `raced` asks for another try at once. `parked` is like `passed`, for work that waits for a person on its forge.
 */
export type TryResult = "passed" | "parked" | "held" | "unreachable" | "raced";

/** Changes when the commands that judge a commit do. */
export const commandsOf = ({ settings }: RunnerConfig): string =>
  hashFields("landing commands", settings.setup ?? "", settings.check ?? "");

/** The approval no longer stands. */
class Withdrawn extends Error {}

class Red extends Error {
  readonly failure: CheckFailure;
  readonly isBase: boolean;

  constructor(failure: CheckFailure, isBase: boolean) {
    super(`The ${failure.step} fails.`);
    this.failure = failure;
    this.isBase = isBase;
  }
}

/** Refuses if the base has moved at all, or a commit that someone took off it would come back. */
async function moveBase(repository: Repository, { remote, branch, tip }: Base, commit: string): Promise<void> {
  if (remote) return pushCommit(repository, { remote, branch, replacing: tip }, commit);
  if ((await repository.tipOf(`refs/heads/${branch}`)) !== tip) fail("VERSION_CONFLICT", `${branch} has moved.`);
  await fastForward(repository, branch, commit);
}

interface Tools {
  check: Checker;
  /** Says why a tip is known to fail the check by itself, if it is. */
  pauseAt(tip: string): Pause | undefined;
}

/** One try to land one approved commit. Every step can be repeated after a crash. */
class Landing {
  readonly #runtime: Runtime;
  readonly #entry: QueueEntry;
  readonly #work: Merging;
  readonly #tools: Tools;
  readonly #repository: Repository;
  #base: Base | undefined;
  #lease: HeldLease | undefined;

  constructor(runtime: Runtime, entry: QueueEntry, work: Merging, tools: Tools) {
    this.#runtime = runtime;
    this.#entry = entry;
    this.#work = work;
    this.#tools = tools;
    this.#repository = repositoryOf(runtime, work.run);
  }

  run(): Promise<TryResult> {
    return this.#land()
      .catch((error) => this.#recover(error))
      .catch((error): TryResult | Promise<never> => (error instanceof Withdrawn ? "passed" : Promise.reject(error)))
      .finally(() => this.#lease?.release());
  }

  async #land(): Promise<TryResult> {
    const [runtime, repository, work] = [this.#runtime, this.#repository, this.#work];
    const earlier = await wasMergedOnForge(runtime, work);
    if (earlier?.state === "merged") return this.#finish(earlier.holdsAll);
    const base = await repository.inTurn(() => reviewedBase(repository, work));
    this.#base = base;
    const { checked } = work.run;
    // After a crash the base may have it already, under later changes with which it would seem to conflict.
    const hasLanded = checked?.commit === work.commit && (await repository.contains(base.tip, checked.head));
    if (!hasLanded) await requireUnmoved(repository, work, work.name);
    const head = hasLanded ? undefined : await commitToMerge(repository, work, base);
    if (!head) return this.#finish();
    const merge = () => combine(repository, [base.tip, head], `Merge ${work.name}`, `It conflicts with ${base.branch}`);

    const forge = await forgeFor(repository, work, base);
    if (!forge) {
      const merged = await merge();
      await this.#clear(base, head, merged);
      await repository.inTurn(() => moveBase(repository, base, merged));
      return this.#finish();
    }
    const check = async (): Promise<void> => this.#clear(base, head, await merge());
    const outcome = await landOnForge(runtime, work, { forge, base, head, check });
    if (outcome.state === "merged") return this.#finish(outcome.holdsAll);
    if (outcome.state === "raced") return "raced";
    if (outcome.state === "send_back") return this.#sendBack(FORGE_REASON, outcome.message);
    await this.#delay(outcome.reason, { holds: outcome.isBrief });
    return outcome.isBrief ? "held" : "parked";
  }

  /** Returns only if the base may move to `merged`: it passes the check, and the approval still stands. */
  async #clear(base: Base, head: string, merged: string): Promise<void> {
    const { run, commit } = this.#work;
    const passed = hashFields("landing check", await this.#repository.treeOf(merged), commandsOf(this.#runtime));
    if (this.#runtime.settings.check && run.checked?.passed !== passed) await this.#check(base, merged);
    await this.#takeTask();
    await requireUnmoved(this.#repository, this.#work, this.#work.name);
    await this.#write({ run: { checked: { commit, head, passed } } });
  }

  async #check(base: Base, merged: string): Promise<void> {
    const { project, signal, only, announce } = this.#runtime;
    const { name, task } = this.#work;
    const message = `Checking ${name} as merged into ${base.branch}.`;
    if (only) announce({ event: "waiting", task: name, title: task.card.title, message });
    const withdrawal = new AbortController();
    const watch = setInterval(() => {
      project
        .readLocal((view) => this.#approved(view))
        .then(
          (stands) => stands || withdrawal.abort(new Withdrawn()),
          () => {},
        );
    }, APPROVAL_POLL_MS);
    const check = (commit: string) => this.#tools.check(commit, base, AbortSignal.any([signal, withdrawal.signal]));
    try {
      if (!(await check(merged))) return;
      const known = this.#tools.pauseAt(base.tip);
      if (known) throw new Red(known, true);
      // A flaky test is no reason to rewrite anything.
      const failure = await check(merged);
      if (!failure) return;
      const alone = await check(base.tip);
      throw new Red(alone ?? failure, !!alone);
    } finally {
      clearInterval(watch);
    }
  }

  async #recover(error: unknown): Promise<TryResult> {
    const [runtime, repository, base] = [this.#runtime, this.#repository, this.#base];
    const isRelayAway = hasCode(error, "RELAY_UNREACHABLE", "RATE_LIMITED", "LOCK_TIMEOUT");
    if (error instanceof Withdrawn || isRelayAway || runtime.signal.aborted) throw error;
    if (base && error instanceof Conflict) {
      // On a red base its agent could not pass the check.
      const known = this.#tools.pauseAt(base.tip);
      return known ? this.#pause(base, known) : this.#sendBack(error.message, "");
    }
    if (base && error instanceof Red)
      return error.isBase ? this.#pause(base, error.failure) : this.#fault(error.failure);
    const { work, name, commit } = this.#work;
    const now = await repository.inTurn(() => findBase(repository, work.base)).catch(() => undefined);
    const isFetched = !!now && now.stale === undefined;
    // Whatever went wrong, it did so on a base that is no longer the one to judge by.
    if (isFetched && (base ? now.tip !== base.tip : error instanceof BaseUnreachable)) return "raced";
    // A command in the foreground cannot sit out an outage.
    if (now && !isFetched && !runtime.only) {
      const reason = `${work.base} cannot be fetched from ${now.remote}, and it is tried again. ${now.stale?.slice(-500)}`;
      if (!this.#entry.delay?.reason.startsWith(`${work.base} cannot`))
        await this.#write({
          run: { delay: { order: this.#entry.order, reason, holds: false, paused: null } },
          notice: ["warning", reason],
        });
      return "unreachable";
    }
    if (isOutage(error)) return this.#sitOut(error);
    if (isFetched && !(await repository.tipOf(commit))) {
      const gone = `The repository no longer has the commit that was handed in. Reject ${name} to have it done again.`;
      return this.#fail(`The merge failed. ${gone}`, new Error(gone));
    }
    const advice = `Nothing is lost. Approve ${name} again to retry, or reject it to have the agent bring it up to date.`;
    // The cause may hold a remote's words, and a comment would reach agents.
    return this.#fail(`The merge failed, and the review says why.\n\n${advice}`, error);
  }

  /** The approval stands. A command in the foreground tries once more, and then leaves the work in the queue. */
  async #sitOut(error: unknown): Promise<TryResult> {
    const { order, delay } = this.#entry;
    if (delay?.reason.startsWith(OUTAGE)) return this.#runtime.only ? "passed" : "held";
    const reason = `${OUTAGE} ${causeOf(error).slice(-500)}`;
    await this.#write({ run: { delay: { order, reason, holds: true, paused: null } }, notice: ["warning", reason] });
    return "held";
  }

  #fault({ step, output }: CheckFailure): Promise<TryResult> {
    const { base } = this.#work.work;
    const reason = `The ${step} passes on ${base}, and fails once this work is merged into it.`;
    // Set-up has the owner's credentials and the network, so what it prints is for people only.
    return step === "check"
      ? this.#sendBack(reason, output)
      : this.#fail(
          `The merge failed. ${reason} The review has its output.`,
          new Error(`${reason}\n${output.slice(-3000)}`),
        );
  }

  async #fail(message: string, error: unknown): Promise<TryResult> {
    if (await this.#runtime.project.read((view) => this.#approved(view)))
      await recordMerge(this.#runtime, this.#work, message, error);
    return "passed";
  }

  async #sendBack(reason: string, output: string): Promise<TryResult> {
    await sendBack(this.#runtime, this.#work.run.id, { reason, output }, this.#work.commit);
    return "passed";
  }

  async #pause({ branch, tip }: Base, { step, output }: CheckFailure): Promise<TryResult> {
    const reason = `The queue is paused, because the ${step} fails on ${branch} by itself. It goes on when ${branch} is mended.`;
    const paused = { tip, step, output, commands: commandsOf(this.#runtime) };
    const isNews = !this.#work.run.delay?.paused;
    await this.#write({
      run: { delay: { order: this.#entry.order, reason, holds: false, paused } },
      task: isNews ? { message: reason } : undefined,
      notice: isNews && !this.#tools.pauseAt(tip) ? ["warning", reason] : undefined,
    });
    return "passed";
  }

  async #delay(reason: string, { holds }: { holds: boolean }): Promise<void> {
    const { order, delay } = this.#entry;
    if (delay?.reason === reason && delay.holds === holds) return;
    await this.#write({ run: { delay: { order, reason, holds, paused: null } } });
  }

  async #finish(holdsAll = true): Promise<TryResult> {
    const [runtime, work] = [this.#runtime, this.#work];
    await this.#takeTask();
    const kept = await cleanUp(this.#repository, work, runtime.settings.deleteBranch && holdsAll).catch(
      (error) => ` Its worktree or branch could not be removed: ${causeOf(error)}`,
    );
    await recordMerge(runtime, work, `Merged ${work.commit.slice(0, 12)} into ${work.work.base}.${kept}`);
    return "passed";
  }

  /** Keeps a new run out of the worktree. It is taken late, so that a rejection need not wait for a check. */
  async #takeTask(): Promise<void> {
    const { project, signal } = this.#runtime;
    for (;;) {
      this.#lease ??= await takeLease(project.session, taskLease(project.id, this.#work.task.id));
      if (this.#lease) return;
      if (!(await project.readLocal((view) => this.#approved(view)))) throw new Withdrawn();
      await pause(LEASE_POLL_MS, signal);
      signal.throwIfAborted();
    }
  }

  async #approved(view: ProjectView): Promise<Merging | undefined> {
    const now = await readMerging(view, this.#runtime, this.#work.task.id);
    return now?.order && now.run.id === this.#work.run.id && now.commit === this.#work.commit ? now : undefined;
  }

  async #write(transition: Transition): Promise<void> {
    const landed = await applyDecision(this.#runtime, async (view) => {
      const now = await this.#approved(view);
      return now && { run: now.run, transition };
    });
    if (!landed) throw new Withdrawn();
  }
}

/** Tries once to land an entry of this computer's, if its approval is one that this computer obeys. */
export async function tryToLand(runtime: Runtime, entry: QueueEntry, tools: Tools): Promise<TryResult> {
  const work = await runtime.project.readLocal((view) => readMerging(view, runtime, entry.task.id));
  if (!work?.order || work.run.id !== entry.run.id) return "passed";
  return new Landing(runtime, entry, work, tools).run();
}
