import {
  type AgentEvent,
  type AgentSession,
  driverFor,
  type EndEvent,
  type PermissionEvent,
} from "@openmates/agents/drivers";
import { type SandboxNeeds, type Visibility, viewOf } from "@openmates/agents/sandbox";
import type { SocketServer } from "@openmates/agents/tools";
import { billed } from "@openmates/automation/computer/spending";
import { type ActiveAi, fail, hasCode, Queue } from "@openmates/sdk";
import { readingRules } from "../config/reading-rules.ts";
import { repairSubmodules } from "../git/submodules.ts";
import { quotePieces } from "../models/quote.ts";
import { guard, guardPaused } from "../system/watchdog.ts";
import { agentEnvironment } from "./agent-git.ts";
import { Attachments } from "./attachments.ts";
import { explainHiddenPaths } from "./hidden-paths.ts";
import type { Job } from "./job.ts";
import { blockedBy, type Handover, handoverIn } from "./markers.ts";
import { permits } from "./permissions.ts";
import { HOW_TO_END, introduction } from "./prompt.ts";
import type { Background } from "./related-tasks.ts";
import { serveTools } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

/** How long an agent may go on after it has submitted or blocked. */
const GRACE_MS = 30_000;
const STEP_OUTPUT_CHARACTERS = 4000;

export type Ending = Handover | { type: "rate_limited"; message: string; retryAt?: number };

/** One agent process, from its start to its end. It takes as many turns as it needs to reach a handover. */
export class Conversation {
  readonly #job: Job;
  readonly #workspace: Workspace;
  readonly #attachments: Attachments;
  readonly #deliveries = new Queue();
  #session: AgentSession | undefined;
  #handover: Handover | undefined;
  #graceTimer: NodeJS.Timeout | undefined;
  /** What the agent has yet to be told of attached files. */
  #files: string[] = [];
  #inTurn = false;
  #paused = false;
  #ranInstead = false;
  #needs: SandboxNeeds | undefined;
  #view: Visibility | undefined;
  /** What has been said of the hidden paths that the agent failed on. */
  readonly #hints = new Set<string>();

  constructor(job: Job, workspace: Workspace) {
    this.#job = job;
    this.#workspace = workspace;
    this.#attachments = new Attachments(job);
  }

  /** @param notes - What the agent is told first, besides the task's text that it has not heard. */
  async run(notes: string[]): Promise<Ending> {
    const job = this.#job;
    const tools = await serveTools(job, (handover) => {
      if (this.#handover?.type !== "split") this.#handover = handover;
      this.#graceTimer ??= setTimeout(() => void this.#session?.close(), GRACE_MS);
    });
    const close = async (): Promise<void> => {
      if (job.signal.reason?.why === "shutdown") this.#session?.leave?.();
      // An agent at work must not find its tools gone, and go on without them.
      if (this.#inTurn) await this.#session?.close();
      // Codex takes two seconds longer to exit if its MCP server is still there.
      await tools.close();
      await this.#session?.close();
    };
    let release = (): void => {};
    try {
      const session = await this.#open(tools);
      this.#session = session;
      release = guard(job.lease, session.pid, session.input);
      job.signal.addEventListener("abort", close);
      job.signal.throwIfAborted();
      await job.linkThread(session.threadId, this.#workspace.work);
      const opening = job.heard.size === 0 ? await introduction(job, this.#workspace) : { sections: [], pieces: [] };
      const ending = await this.#talk(session, opening, notes);
      return ending.type === "blocked" ? { ...ending, message: this.#withHints(ending.message) } : ending;
    } finally {
      clearTimeout(this.#graceTimer);
      job.signal.removeEventListener("abort", close);
      await close();
      release();
      this.#attachments.remove();
    }
  }

  /** Passes on what has been written since the turn began. Steering that cannot wait ends the turn, and begins the next. */
  deliver(): Promise<void> {
    return this.#deliveries.run(async () => {
      const news = this.#inTurn && !this.#paused && !this.#handover ? await this.#job.unheard() : [];
      if (news.length === 0) return;
      if (news.some(({ interrupts }) => interrupts)) return this.#session?.interrupt();
      const sections = await this.#job.runtime.project.readLocal((view) => quotePieces(view, news));
      this.#files.push(...(await this.#attachments.fetchNew()));
      if (!(await this.#session?.steer(["New on the task:", ...sections, ...this.#files].join("\n\n")))) return;
      this.#job.hear(news);
      this.#files = [];
    });
  }

  /** Gives the result of a command that the runner ran in the agent's place. The agent's own try is then refused. */
  async tellResult(text: string): Promise<void> {
    this.#ranInstead = true;
    await this.tell(text);
  }

  async tell(text: string): Promise<void> {
    await this.#session?.steer(text);
  }

  async #open(tools: SocketServer): Promise<AgentSession> {
    const { run, runtime, taskName } = this.#job;
    const { path, repository } = this.#workspace.worktree;
    const driver = await driverFor(runtime.project, run.agent as ActiveAi, {
      env: await agentEnvironment(run.agent as ActiveAi, this.#workspace.worktree, runtime.computer.env),
      timeoutMs: 60_000,
    });
    const { deniedPaths, readablePaths } = await readingRules(runtime);
    const options = {
      folder: path,
      title: taskName,
      model: run.fallbackModel ?? run.model ?? undefined,
      effort: run.effort ?? undefined,
      onSpawn: (pid: number | null) => guard(this.#job.lease, pid),
      mcpServer: tools.server,
      mcpSocket: tools.path,
      repository: repository.root,
      ports: { reach: runtime.settings.reach ?? [], own: this.#job.port },
      deniedPaths,
      readablePaths: [...readablePaths, this.#attachments.folder.path],
      // Whoever can write a ref can move the base branch past review, or delete the user's branches.
      frozenPaths: [await repository.commonFolder()],
    };
    this.#needs = options;
    if (!run.thread) return driver.run(options);
    return driver.run({ ...options, threadId: run.thread }).catch((error) => {
      if (!hasCode(error, "THREAD_NOT_FOUND")) throw error;
      this.#job.print("Its earlier thread is gone, so a new one begins.\n");
      this.#job.heard.clear();
      return driver.run(options);
    });
  }

  async #talk(session: AgentSession, opening: Background, notes: string[]): Promise<Ending> {
    const job = this.#job;
    let [before, after, nudged] = [opening.sections, notes, false];
    for (;;) {
      const news = await job.unheard();
      const sections = await job.runtime.project.readLocal((view) => quotePieces(view, news));
      const lead = before.length === 0 && news.length > 0 ? ["New on the task:"] : before;
      const files = [...this.#files.splice(0), ...(await this.#attachments.fetchNew(opening.pieces))];
      const prompt = [...lead, ...sections, ...files, ...after].join("\n\n") || "Go on.";
      job.signal.throwIfAborted();
      job.hear([...opening.pieces, ...news]);
      const end = await this.#turn(session, prompt);
      job.signal.throwIfAborted();
      [before, after] = [[], []];
      const handover = this.#handover ?? (end.outcome === "completed" ? handoverIn(end.message) : undefined);
      if (this.#handover && (end.outcome !== "completed" || this.#handover.type === "split")) return this.#handover;
      if (end.outcome === "rate_limited") return { ...end, type: "rate_limited" };
      if (end.outcome === "failed") fail("AGENT_FAILED", this.#withHints(end.message));
      clearTimeout(this.#graceTimer);
      [this.#handover, this.#graceTimer] = [undefined, undefined];
      if ((await job.unheard()).length > 0) continue;
      if (handover)
        return { ...handover, message: handover.message || (handoverIn(end.message)?.message ?? end.message) };
      if (nudged) return blockedBy(end.message || "It stopped, and did not say that it had finished.");
      [after, nudged] = [[HOW_TO_END], true];
    }
  }

  async #turn(session: AgentSession, prompt: string): Promise<EndEvent> {
    this.#job.setStep("Thinking");
    // Codex runs `git status` outside its sandbox as a turn begins.
    await repairSubmodules(this.#workspace.worktree);
    const events = session.turn(prompt);
    this.#inTurn = true;
    void this.deliver().catch(() => {});
    // Steps are logged while a question waits, since some may have begun beside it.
    const questions = new Queue();
    let failure: { error: unknown } | undefined;
    const answer = async (event: PermissionEvent): Promise<void> => {
      if (failure || !this.#inTurn) return;
      try {
        event.answer(await permits(this.#job, this.#workspace.worktree, event, (wait) => this.#whilePaused(wait)));
      } catch (error) {
        failure = { error };
        // That ends the turn. `run` reports any failure to close.
        await session.close().catch(() => {});
      }
    };
    let end: EndEvent | undefined;
    try {
      for await (const event of events) {
        if (event.type === "end") end = event;
        else if (event.type === "permission") void questions.run(() => answer(event));
        else this.#record(event);
      }
    } finally {
      this.#inTurn = false;
      await questions.run(async () => {});
      await this.#deliveries.run(async () => {});
    }
    if (failure) throw failure.error;
    return end ?? fail("AGENT_FAILED", "The agent's turn had no end.");
  }

  /** Pauses the agent, with its subagents and background commands. If the wait fails, it is never resumed. */
  async #whilePaused<T>(wait: () => Promise<T>): Promise<T> {
    this.#paused = true;
    const pause = await this.#deliveries.run(async () => this.#session?.pause?.());
    const release = guardPaused(pause?.commands ?? []);
    const result = await wait().finally(release);
    await pause?.resume();
    this.#paused = false;
    await this.deliver();
    return result;
  }

  #record(event: Exclude<AgentEvent, EndEvent | PermissionEvent>): void {
    const job = this.#job;
    if (event.type === "text") job.print(event.text);
    else if (event.type === "usage") job.spend(billed(event));
    else if (event.type === "retry") job.beginStep(`Trying again: ${event.message}`);
    else if (event.state === "started") job.beginStep(event.title);
    else {
      const output = event.output?.slice(-STEP_OUTPUT_CHARACTERS).trimEnd();
      // That refusal is no failure, and the command's real output is in the log already.
      if (this.#ranInstead && event.state === "failed") this.#ranInstead = false;
      else job.print(`${output ? `${output}\n` : ""}${event.state === "failed" ? "[failed]\n" : ""}`);
      const hint = event.state === "failed" && this.#newHint(`${event.title}\n${event.output ?? ""}`);
      if (hint) job.print(`${hint}\n`);
      job.setStep("Thinking");
    }
  }

  #newHint(failure: string): string | undefined {
    this.#view ??= this.#needs && viewOf(this.#job.runtime.computer.env, this.#needs);
    const hint = this.#view && explainHiddenPaths(this.#job, failure, this.#view);
    if (!hint || this.#hints.has(hint)) return undefined;
    this.#hints.add(hint);
    return hint;
  }

  #withHints(message: string): string {
    this.#newHint(message);
    return [message, ...[...this.#hints].slice(-1)].join("\n\n");
  }
}
