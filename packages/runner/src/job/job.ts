import { setTimeout as sleep } from "node:timers/promises";
import { commitNow } from "@openmates/automation/commit";
import { spendTokens } from "@openmates/automation/computer/spending";
import { approvalFor, consentFor, heardMark, isMisled, unheardBy } from "@openmates/automation/consent/consent";
import type { Piece } from "@openmates/automation/consent/pieces";
import { readRun, type StoredRun, stateOf, taskOf, verdictOn } from "@openmates/automation/records/run";
import { isOpen } from "@openmates/automation/states";
import { Alarm, hasCode, type ProjectView, randomBytes, type TaskSummary } from "@openmates/sdk";
import type { Site } from "../config/config.ts";
import { asking, type Move, moveIntents } from "../runs/transitions.ts";
import type { HeldLease } from "../system/leases.ts";
import { guard } from "../system/watchdog.ts";
import type { Conversation } from "./conversation.ts";
import { Output } from "./output.ts";
import type { Work } from "./workspace.ts";

const RETRY_MS = 2000;
const STEP_CHARACTERS = 200;
/** An agent that asks for a permission is kept this long. After that it is closed, and asks again when it is resumed. */
const PERMISSION_HOLD_MS = 5 * 60_000;
const WARN_AT = 0.85;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Why a job ends before its agent has. */
export class Halt extends Error {
  readonly why: "stopped" | "finish" | "timed_out" | "shutdown" | "interrupted" | "tokens" | "asking" | "consent";

  constructor(why: Halt["why"]) {
    super(why);
    this.why = why;
  }
}

/** One stretch of work on a run, from taking a slot to giving it back: its state, its clock and its writes. */
export class Job {
  readonly lease: HeldLease;
  readonly taskName: string;
  readonly title: string;
  readonly heard: Set<string>;
  site: Site;
  run: StoredRun;
  conversation: Conversation | undefined;
  step: string | null = null;
  tokens: number;
  /** True while its agent waits for a permission. */
  isAsking = false;
  #midLine = false;
  #output: Output | undefined;
  readonly #news = new Alarm();
  #halting = new AbortController();
  #finishing = false;
  #yielding = false;
  #secondsBefore: number;
  #since: number | undefined;
  #timers: NodeJS.Timeout[] = [];
  /** The owner's answer to the permission that the run was parked on. It is good for one use. */
  #verdict: { hash: string; type: "approve" | "deny" | undefined } | undefined;

  constructor(site: Site, lease: HeldLease, taskName: string, run: StoredRun, task: TaskSummary) {
    this.site = site;
    this.lease = lease;
    this.run = run;
    this.taskName = taskName;
    this.title = task.card.title;
    this.heard = new Set(run.heard);
    this.tokens = run.tokens;
    this.#secondsBefore = run.seconds;
    if (run.question?.kind === "permission")
      this.#verdict = { hash: run.question.subject, type: verdictOn(run, run.question.hash) };
  }

  get signal(): AbortSignal {
    return this.#halting.signal;
  }

  get seconds(): number {
    return this.#secondsBefore + (this.#since === undefined ? 0 : (performance.now() - this.#since) / 1000);
  }

  halt(why: Halt["why"]): void {
    if (why === "finish" && this.#finishing) return;
    // A later halt outranks `finish`, which only cuts the agent short.
    if (this.signal.reason?.why === "finish") this.#halting = new AbortController();
    this.#halting.abort(new Halt(why));
    this.#news.ring();
  }

  /** Takes a `finish` as heard, so that the work can be handed in. */
  beginFinishing(): void {
    this.#finishing = true;
    if (this.signal.reason?.why === "finish") this.#halting = new AbortController();
  }

  /** Gives up its slot if it only waits for a permission. */
  yieldSlot(): void {
    this.#yielding = this.isAsking;
    this.#news.ring();
  }

  readonly print = (text: string): void => {
    this.#output ??= new Output(this.site.project, this.run);
    this.#output.write(text);
    this.site.onText?.(text);
    if (text) this.#midLine = !text.endsWith("\n");
  };

  setStep(step: string): void {
    this.step = step.slice(0, STEP_CHARACTERS);
    this.site.pulse();
  }

  beginStep(step: string): void {
    this.setStep(step);
    this.print(`${this.#midLine ? "\n" : ""}▸ ${step}\n`);
  }

  spend(tokens: number): void {
    this.tokens += tokens;
    spendTokens(this.site.project.session, tokens).then(
      (today) => today >= this.site.limits.tokens_per_day && this.halt("tokens"),
      () => {},
    );
  }

  async guarded<T>(work: (onSpawn: (pid: number) => void) => Promise<T>): Promise<T> {
    let release = (): void => {};
    return work((pid) => {
      release = guard(this.lease, pid);
    }).finally(() => release());
  }

  /** Returns the deadline, in Unix seconds. */
  startClock(): number {
    const limit = this.site.limits.minutes * 60;
    const after = (seconds: number, act: () => void) =>
      setTimeout(act, Math.min(Math.max(0, seconds - this.seconds) * 1000, LONGEST_TIMER_MS));
    this.#since = performance.now();
    this.#timers = [after(limit, () => this.halt("timed_out"))];
    if (!this.run.warning)
      this.#timers.push(after(limit * WARN_AT, () => void this.#warn(limit * (1 - WARN_AT)).catch(() => {})));
    return this.site.project.session.now() + Math.ceil(limit - this.seconds);
  }

  stopClock(): void {
    [this.#secondsBefore, this.#since] = [this.seconds, undefined];
    for (const timer of this.#timers) clearTimeout(timer);
  }

  async #warn(secondsLeft: number): Promise<void> {
    const warning = `About ${Math.ceil(secondsLeft / 60)} min of its time limit are left.`;
    this.print(`${warning}\n`);
    await this.conversation?.tell(
      `This run is near its end. ${warning} Bring the work to a state that you can hand in.`,
    );
    await this.write(() => ({ run: { warning }, notice: ["warning", warning] }));
  }

  hear(pieces: Piece[]): void {
    for (const piece of pieces) this.heard.add(heardMark(piece));
  }

  /** The task's text that the agent may be given and has not been. */
  unheard(): Promise<Piece[]> {
    return this.site.project.readLocal(async (view) => {
      const [run, task] = await this.#read(view);
      return unheardBy(run, await consentFor(view, task, run, this.site.own.trust), this.heard);
    });
  }

  /** Acts on whatever has landed. */
  async notice(): Promise<void> {
    try {
      const asksAnew = await this.site.project.readLocal(async (view) => {
        const [run, task] = await this.#read(view);
        this.run = run.seq >= this.run.seq ? run : this.run;
        const consent = await consentFor(view, task, run, this.site.own.trust);
        if (isMisled(consent, this.heard)) throw new Halt("consent");
        return approvalFor(consent.pending, run) !== run.approval;
      });
      this.#news.ring();
      if (this.run.orders.some(({ type }) => type === "finish")) this.halt("finish");
      if (asksAnew) await this.write(() => ({ run: {} }));
      await this.conversation?.deliver();
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      this.halt(error.why);
    }
  }

  async linkThread(thread: string, work: Work): Promise<void> {
    const threads = [...new Set([...this.run.threads, thread])];
    const link = { provider: this.run.agent as string, id: thread, title: this.taskName };
    await this.write(({ card }) => ({
      run: { state: "running", question: null, thread, threads, work },
      task: { set: { claimThread: thread, link: card.link?.provider === "opencode" ? undefined : link } },
    }));
  }

  takeVerdict(hash: string): "approve" | "deny" | undefined {
    const verdict = this.#verdict?.hash === hash ? this.#verdict.type : undefined;
    if (verdict) this.#verdict = undefined;
    return verdict;
  }

  /** Undefined if no answer came while the agent could be kept. */
  async askPermission(text: string, hash: string): Promise<"approve" | "deny" | undefined> {
    this.stopClock();
    this.print(`${text}\n`);
    [this.isAsking, this.#yielding] = [true, false];
    await this.write(() => asking(this.site, "permission", text, "waiting_for_approval", hash));
    const verdict = () => verdictOn(this.run, this.run.question?.hash);
    const until = Date.now() + (this.site.foreground ? 0 : PERMISSION_HOLD_MS);
    while (!verdict() && !this.#yielding && !this.signal.aborted && Date.now() < until)
      await this.#news.sleep(until - Date.now());
    this.signal.throwIfAborted();
    const answer = verdict();
    if (!answer) return undefined;
    this.isAsking = false;
    const deadline = this.startClock();
    await this.write(() => ({ run: { state: "running", question: null, deadline }, task: { status: "in_progress" } }));
    return answer;
  }

  /** The job's last write. Its output is stored first, so that whoever sees the run end has all of it. */
  async end(move: (task: TaskSummary) => Move): Promise<void> {
    this.stopClock();
    await this.#output?.flush();
    await this.write(move);
  }

  /** Records what it used, on a run that someone else has ended. */
  async closeStopped(): Promise<void> {
    this.stopClock();
    await this.#output?.flush();
    await commitNow(this.site.project, async (view, newId) => {
      const run = await readRun(view, this.run.id);
      return run ? moveIntents(view, this.site, run, undefined, { run: this.#progress() }, newId) : [];
    });
  }

  /** Changes the run and its task in one commit. Throws a `Halt` if the run has been stopped. */
  async write(move: (task: TaskSummary) => Move): Promise<void> {
    const once = ["run", randomBytes(16)];
    let notices: NonNullable<Move["notice"]>[] = [];
    const plan = async (view: ProjectView, newId: () => string) => {
      const [run, task] = await this.#read(view);
      const own = move(task);
      const approval = await this.#approval(view, run, task);
      notices = own.notice ? [own.notice] : [];
      if (approval && approval !== run.approval) notices.push(["approval", "New text waits for your approval."]);
      return moveIntents(
        view,
        this.site,
        run,
        task,
        { ...own, run: { ...this.#progress(), approval, ...own.run } },
        newId,
      );
    };
    const result = (view: ProjectView) => readRun(view, this.run.id);
    this.run =
      (await this.untilReached(() => this.site.project.write({ queue: false, once, plan, result }))) ?? this.run;
    for (const [event, message] of notices)
      this.site.announce({ event, message, task: this.taskName, title: this.title });
  }

  /** Outlasts an outage, unless the runner is stopping. */
  async untilReached<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!hasCode(error, "RELAY_UNREACHABLE", "RATE_LIMITED", "LOCK_TIMEOUT") || this.site.signal.aborted)
          throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  #progress(): Move["run"] {
    return { tokens: this.tokens, seconds: Math.round(this.seconds * 10) / 10, heard: [...this.heard] };
  }

  async #approval(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<StoredRun["approval"]> {
    return approvalFor((await consentFor(view, task, run, this.site.own.trust)).pending, run);
  }

  async #read(view: ProjectView): Promise<[StoredRun, TaskSummary]> {
    const [run, task] = [await readRun(view, this.run.id), await taskOf(view, this.run.task)];
    if (!run || !task || !isOpen(await stateOf(view, run, task))) throw new Halt("stopped");
    return [run, task];
  }
}
