import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "@openmates/agents/system";
import { spendTokens } from "@openmates/automation/computer/spending";
import {
  approvalFor,
  type Consent,
  consentFor,
  heardMark,
  isMisled,
  unheardBy,
} from "@openmates/automation/consent/consent";
import type { Piece } from "@openmates/automation/consent/pieces";
import { readRun, type StoredRun, stateOf, verdictOn } from "@openmates/automation/records/run";
import { isOpen } from "@openmates/automation/states";
import {
  Alarm,
  hasCode,
  type NextStep,
  type ProjectView,
  randomBytes,
  shortId,
  type TaskSummary,
} from "@openmates/sdk";
import type { Runtime } from "../runs/runtime.ts";
import { type Transition, transitionIntents, type Work } from "../runs/transitions.ts";
import { withoutColours } from "../system/colours.ts";
import { type Executed, shell } from "../system/exec.ts";
import type { HeldLease } from "../system/leases.ts";
import { guard } from "../system/watchdog.ts";
import type { Conversation } from "./conversation.ts";
import { Halt, isFinish, UnheardText } from "./halt.ts";
import { Output } from "./output.ts";
import { Stopwatch } from "./stopwatch.ts";

const RETRY_MS = 2000;
const STEP_CHARACTERS = 200;
const WARN_AT = 0.85;

type Change = Transition | ((task: TaskSummary) => Transition);

/** One stretch of work on a run, from taking a slot to giving it back: its state and its writes. */
export class Job {
  readonly lease: HeldLease;
  /** What people call the task. */
  readonly taskName: string;
  /** What branches and scripts call it, since a key can change. */
  readonly shortId: string;
  readonly title: string;
  /** Marks of the texts that its agent has been given. */
  readonly heard: Set<string>;
  readonly stopwatch: Stopwatch;
  /** Rung when the run has changed or is halted. */
  readonly news = new Alarm();
  runtime: Runtime;
  run: StoredRun;
  conversation: Conversation | undefined;
  step: string | null = null;
  tokens: number;
  /** Its `OPENMATES_PORT`, from when it begins to work. */
  port = 0;
  /** True if a skill's script does the work, and no agent. */
  isScripted = false;
  /** True while its agent waits for a permission. */
  isAsking = false;
  /** True once other work wants the slot that it holds while it asks. */
  mustYield = false;
  /** What would help the run on, such as opening a hidden path. */
  next: NextStep | null = null;
  #midLine = false;
  #output: Output | undefined;
  #halting = new AbortController();
  #finishing = false;
  /** The owner's answer to the permission that the run waited for. It is good for one use. */
  #verdict: { hash: string; type: "approve" | "deny" | undefined } | undefined;

  constructor(runtime: Runtime, lease: HeldLease, taskName: string, run: StoredRun, task: TaskSummary) {
    this.runtime = runtime;
    this.lease = lease;
    this.run = run;
    this.taskName = taskName;
    this.shortId = shortId(task.number);
    this.title = task.card.title;
    this.heard = new Set(run.heard);
    this.tokens = run.tokens;
    this.stopwatch = new Stopwatch(run.seconds);
    if (run.question?.kind === "permission")
      this.#verdict = { hash: run.question.subject, type: verdictOn(run, run.question.hash) };
  }

  get signal(): AbortSignal {
    return this.#halting.signal;
  }

  get finishesEarly(): boolean {
    return this.run.orders.some(({ type }) => type === "finish");
  }

  halt(why: Halt["why"]): void {
    if (why === "finish" && this.#finishing) return;
    // A later halt outranks `finish`, which only cuts the agent short.
    if (isFinish(this.signal.reason)) this.#halting = new AbortController();
    this.#halting.abort(new Halt(why));
    this.news.ring();
  }

  /** Lifts the halt of a `finish` and ignores later ones, so that the work can be handed in. */
  beginFinishing(): void {
    this.#finishing = true;
    if (isFinish(this.signal.reason)) this.#halting = new AbortController();
  }

  /** Gives up its slot if it only waits for a permission. */
  yieldSlot(): void {
    this.mustYield = this.isAsking;
    this.news.ring();
  }

  readonly print: (text: string) => void = withoutColours((text) => {
    this.#output ??= new Output(this.runtime.project, this.run);
    this.#output.write(text);
    this.runtime.onText?.(text);
    if (text) this.#midLine = !text.endsWith("\n");
  });

  setStep(step: string): void {
    this.step = step.slice(0, STEP_CHARACTERS);
    this.runtime.onStep();
  }

  beginStep(step: string): void {
    this.setStep(step);
    this.print(`${this.#midLine ? "\n" : ""}▸ ${step}\n`);
  }

  spend(tokens: number): void {
    this.tokens += tokens;
    spendTokens(this.runtime.project.session, tokens).then(
      (today) => today >= this.runtime.limits.tokens_per_day && this.halt("tokens"),
      () => {},
    );
  }

  /** Runs a command that the computer's owner trusts, outside any sandbox. It ends if this process is killed. */
  runUnconfined(command: string, cwd: string, env: Environment): Promise<Executed> {
    let release = (): void => {};
    const onSpawn = (pid: number): void => {
      release = guard(this.lease, pid);
    };
    return shell(command, {
      cwd,
      env: { ...env, OPENMATES_PORT: String(this.port) },
      signal: this.signal,
      onText: this.print,
      onSpawn,
    }).finally(() => release());
  }

  /** Starts to count towards the time limit, and returns the deadline in Unix seconds. */
  startClock(): number {
    const { stopwatch } = this;
    const limit = this.runtime.limits.minutes * 60;
    stopwatch.start();
    stopwatch.at(limit, () => this.halt("timed_out"));
    if (!this.run.warning) stopwatch.at(limit * WARN_AT, () => void this.#warn(limit * (1 - WARN_AT)).catch(() => {}));
    return this.runtime.project.session.now() + Math.ceil(limit - stopwatch.seconds);
  }

  async #warn(secondsLeft: number): Promise<void> {
    const warning = `About ${Math.ceil(secondsLeft / 60)} min of its time limit are left.`;
    this.print(`${warning}\n`);
    await this.conversation?.tell(
      `This run is near its end. ${warning} Bring the work to a state that you can hand in.`,
    );
    await this.write({ run: { warning }, notice: ["warning", warning] });
  }

  hear(pieces: Piece[]): void {
    for (const piece of pieces) this.heard.add(heardMark(piece));
  }

  /** The task's text that the agent may be given and has not been. */
  async unheard(): Promise<Piece[]> {
    const { run, consent } = await this.runtime.project.readLocal((view) => this.#read(view));
    return unheardBy(run, consent, this.heard);
  }

  /** All the text that its agent may have: of its task and subtasks, and of other tasks what it has heard or `hears` next. */
  async allowed(hears: Piece[]): Promise<Piece[]> {
    return (await this.runtime.project.readLocal((view) => this.#read(view, hears))).consent.allowed;
  }

  /** Reads the run again, and acts on new orders, text and answers. */
  async refresh(): Promise<void> {
    try {
      const { run, consent } = await this.runtime.project.readLocal((view) => this.#read(view));
      if (run.seq >= this.run.seq) this.run = run;
      if (isMisled(consent, this.heard)) throw new Halt("consent");
      this.news.ring();
      if (this.finishesEarly) this.halt("finish");
      if (approvalFor(consent.pending, run) !== run.approval) await this.write({ run: {} });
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

  /** The job's last write. Its output is stored first, so that whoever sees the run end has all of it. */
  async end(transition: Change): Promise<void> {
    this.stopwatch.stop();
    await this.#output?.flush();
    await this.write(transition);
  }

  /** Changes the run and its task in one commit. Throws a `Halt` if the run has been stopped. */
  async write(change: Change): Promise<void> {
    const once = ["run", randomBytes(16)];
    let notices: NonNullable<Transition["notice"]>[] = [];
    const plan = async (view: ProjectView, newId: () => string) => {
      await this.runtime.copies.require(view);
      const { run, task, consent } = await this.#read(view);
      const wanted = typeof change === "function" ? change(task) : change;
      if (wanted.task?.status === "awaiting_approval" && this.#mustHear(run, consent)) throw new UnheardText();
      const approval = approvalFor(consent.pending, run);
      notices = wanted.notice ? [wanted.notice] : [];
      if (approval && approval !== run.approval) notices.push(["approval", "New text waits for your approval."]);
      const transition = { ...wanted, run: { ...this.progress(), approval, ...wanted.run } };
      return transitionIntents(view, this.runtime, { run, transition }, newId);
    };
    const result = (view: ProjectView) => readRun(view, this.run.id);
    this.run =
      (await this.untilReached(() => this.runtime.project.write({ queue: false, once, plan, result }))) ?? this.run;
    for (const [event, message] of notices)
      this.runtime.announce({ event, message, task: this.taskName, title: this.title });
  }

  /** Retries through an outage, unless the runner is stopping. */
  async untilReached<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!hasCode(error, "RELAY_UNREACHABLE", "RATE_LIMITED", "LOCK_TIMEOUT") || this.runtime.signal.aborted)
          throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  /** What the job has used and heard so far. Every write carries it. */
  progress(): Transition["run"] {
    const seconds = Math.round(this.stopwatch.seconds * 10) / 10;
    return { tokens: this.tokens, seconds, heard: [...this.heard], next: this.next };
  }

  /** Throws `UnheardText` if the work must not be handed in yet. The hand-in's own write asks once more. */
  async requireAllHeard(): Promise<void> {
    const { run, consent } = await this.runtime.project.readLocal((view) => this.#read(view));
    if (this.#mustHear(run, consent)) throw new UnheardText();
  }

  #mustHear(run: StoredRun, consent: Consent): boolean {
    return !!run.thread && !this.isScripted && !this.finishesEarly && unheardBy(run, consent, this.heard).length > 0;
  }

  async #read(
    view: ProjectView,
    hears: Piece[] = [],
  ): Promise<{ run: StoredRun; task: TaskSummary; consent: Consent }> {
    const [run, task] = [await readRun(view, this.run.id), await view.task(this.run.task)];
    if (!run || !task || !isOpen(await stateOf(view, run, task))) throw new Halt("stopped");
    const heard = [...this.heard, ...hears.map(heardMark)];
    return { run, task, consent: await consentFor(view, task, { ...run, heard }, this.runtime.settings.trust) };
  }
}
