import type { Writable } from "node:stream";
import * as z from "zod/mini";
import { openTunnel } from "../../sandbox/ports.ts";
import type { Tunnel } from "../../sandbox/tunnel.ts";
import { PrivateFolder } from "../../system/private-folder.ts";
import { shellWord } from "../../system/shell-word.ts";
import { Child } from "../child.ts";
import type { AgentEvent, AgentSession, EndEvent, Pause, RunOptions, StepKind } from "../driver.ts";
import type { Program } from "../program.ts";
import { parseThreadId } from "../thread.ts";
import { prepareRun, Turns } from "../turns.ts";
import { AppServer, type Listener } from "./app-server.ts";
import { confinedThread, dropProfile } from "./confinement.ts";
import { Item, isRateLimit, scriptOf, stepOf, TurnError } from "./items.ts";
import { PROXY_ARGUMENTS, requireProxy } from "./ports.ts";

/** Opening a thread also starts its MCP server. */
const OPEN_THREAD_MS = 30_000;

const Identified = z.object({ id: z.string() });
const Scoped = z.object({ threadId: z.string() });
const Tokens = z.object({ inputTokens: z.number(), cachedInputTokens: z.number(), outputTokens: z.number() });
const Usage = z.object({
  turnId: z.string(),
  tokenUsage: z.object({ last: Tokens, total: z.object({ totalTokens: z.number() }) }),
});
const LimitWindow = z.nullish(z.object({ usedPercent: z.number(), resetsAt: z.nullish(z.number()) }));
const Limits = z.object({ rateLimits: z.object({ primary: LimitWindow, secondary: LimitWindow }) });
const Completed = z.object({ turn: z.object({ status: z.string(), error: z.nullish(TurnError) }) });
const Failure = z.object({ error: TurnError, willRetry: z.boolean() });
const Delta = z.object({ delta: z.string() });
const ItemChange = z.object({ item: Item });
const Approval = z.object({
  itemId: z.string(),
  command: z.nullish(z.string()),
  cwd: z.nullish(z.string()),
  reason: z.nullish(z.string()),
  networkApprovalContext: z.optional(z.unknown()),
});

const APPROVALS: Record<string, StepKind> = {
  "item/commandExecution/requestApproval": "command",
  "item/fileChange/requestApproval": "edit",
};

const asInput = (text: string): object[] => [{ type: "text", text }];

class CodexSession implements AgentSession, Listener {
  readonly threadId: string;
  readonly pid: number | null;
  readonly input: Writable;
  readonly #server: AppServer;
  readonly #child: Child;
  readonly #cleanUp: () => Promise<void>;
  readonly #turns = new Turns();
  readonly #runningSteps = new Map<string, string>();
  #turnId: Promise<string> | undefined;
  #started: (() => void) | undefined;
  #lastMessage = "";
  #streamed = false;
  #countedTokens = 0;
  #inTurn = false;
  #retryAt: number | undefined;
  #closing: Promise<void> | undefined;

  constructor(server: AppServer, child: Child, threadId: string, cleanUp: () => Promise<void>) {
    this.#server = server;
    this.#child = child;
    this.#cleanUp = cleanUp;
    this.threadId = threadId;
    this.pid = child.pid;
    this.input = child.input;
    server.listener = this;
  }

  turn(prompt: string): AsyncIterable<AgentEvent> {
    return this.#turns.begin(async () => {
      this.#lastMessage = "";
      // Until it announces the turn, Codex refuses to steer or interrupt it.
      const started = new Promise<void>((resolve) => {
        this.#started = resolve;
      });
      const params = { threadId: this.threadId, input: asInput(prompt) };
      this.#turnId = this.#server.read("turn/start", params, z.object({ turn: Identified })).then(async ({ turn }) => {
        await started;
        return turn.id;
      });
      await this.#turnId;
    });
  }

  steer(text: string): Promise<boolean> {
    return this.#duringTurn((expectedTurnId) =>
      this.#server.call("turn/steer", { threadId: this.threadId, expectedTurnId, input: asInput(text) }),
    );
  }

  async interrupt(): Promise<void> {
    const { threadId } = this;
    await this.#duringTurn(async (turnId) => {
      await this.#server.call("turn/interrupt", { threadId, turnId });
      // An interrupt alone leaves the turn's commands running.
      await this.#server.call("thread/backgroundTerminals/clean", { threadId });
    });
  }

  pause(): Promise<Pause> {
    return this.#child.pause();
  }

  close(): Promise<void> {
    this.#closing ??= this.#child.close(this.#turns.running).then(this.#cleanUp);
    this.#started?.();
    this.#turns.abandon("interrupted", this.#lastMessage);
    return this.#closing;
  }

  async #duringTurn(act: (turnId: string) => Promise<unknown>): Promise<boolean> {
    if (!this.#turns.running || !this.#turnId) return false;
    try {
      await act(await this.#turnId);
      return true;
    } catch (error) {
      if (!this.#turns.running || /no active turn/.test((error as Error).message)) return false;
      throw error;
    }
  }

  ended(reason: Error): void {
    this.#started?.();
    this.#turns.abandon("failed", reason.message);
  }

  asked(method: string, params: unknown, reply: (result: object) => void): boolean {
    const kind = APPROVALS[method];
    if (!kind) return false;
    const { itemId, command, cwd, reason, networkApprovalContext } = this.#server.program.parse(Approval, params);
    // Its proxy is on only for the sake of a loopback, and leads nowhere.
    if (networkApprovalContext) {
      reply({ decision: "decline" });
      return true;
    }
    this.#turns.emit({
      type: "permission",
      kind,
      title: command ? scriptOf(command) : (this.#runningSteps.get(itemId) ?? kind),
      reason: reason ?? null,
      // It asks about `rm -rf` by itself, and whatever is allowed here may leave its sandbox.
      script: command && cwd && !reason ? `cd ${shellWord(cwd)} && ${command}` : undefined,
      answer: (allow) => reply({ decision: allow ? "accept" : "decline" }),
    });
    return true;
  }

  notified(method: string, params: unknown): void {
    const read = <T>(schema: z.ZodMiniType<T>): T => this.#server.program.parse(schema, params);
    if (method === "account/rateLimits/updated") {
      const spent = Object.values(read(Limits).rateLimits).flatMap((limit) =>
        limit && limit.usedPercent >= 100 ? (limit.resetsAt ?? []) : [],
      );
      this.#retryAt = spent.length > 0 ? Math.max(...spent) : undefined;
    }
    // A subagent's messages and endings are not this thread's.
    if (Scoped.safeParse(params).data?.threadId !== this.threadId) return;
    switch (method) {
      case "turn/started":
        this.#inTurn = true;
        this.#started?.();
        break;
      case "item/agentMessage/delta":
        this.#streamed = true;
        this.#turns.emit({ type: "text", text: read(Delta).delta });
        break;
      case "item/started":
      case "item/completed":
        this.#item(read(ItemChange).item, method === "item/completed");
        break;
      case "thread/tokenUsage/updated": {
        // Codex repeats the last figures when a thread is resumed and when a request fails.
        const { last, total } = read(Usage).tokenUsage;
        if (this.#inTurn && total.totalTokens !== this.#countedTokens) this.#turns.emit({ type: "usage", ...last });
        this.#countedTokens = total.totalTokens;
        break;
      }
      case "error": {
        const { error, willRetry } = read(Failure);
        if (willRetry) this.#turns.emit({ type: "retry", rateLimited: isRateLimit(error), message: error.message });
        break;
      }
      case "turn/completed":
        this.#inTurn = false;
        this.#started?.();
        this.#turns.emit(this.#ending(read(Completed).turn));
    }
  }

  #item(item: Item, finished: boolean): void {
    if (item.type === "agentMessage" && finished) {
      this.#lastMessage = item.text ?? "";
      this.#turns.emit({ type: "text", text: this.#streamed ? "\n" : `${this.#lastMessage}\n` });
      this.#streamed = false;
    }
    const step = stepOf(item, finished);
    if (!step) return;
    if (finished) this.#runningSteps.delete(step.id);
    else this.#runningSteps.set(step.id, step.title);
    this.#turns.emit(step);
  }

  #ending({ status, error }: z.infer<typeof Completed>["turn"]): EndEvent {
    if (status === "completed" || status === "interrupted")
      return { type: "end", outcome: status, message: this.#lastMessage };
    if (error && isRateLimit(error))
      return { type: "end", outcome: "rate_limited", message: error.message, retryAt: this.#retryAt };
    return { type: "end", outcome: "failed", message: error?.message ?? "The turn failed." };
  }
}

export async function startSession(program: Program, runOptions: RunOptions): Promise<AgentSession> {
  const threadId = runOptions.threadId === undefined ? undefined : parseThreadId(runOptions.threadId);
  const options = prepareRun(runOptions, program.env);
  const child = new Child(program, ["app-server", ...(options.ports?.reach.length ? PROXY_ARGUMENTS : [])]);
  const server = await AppServer.connect(program, child);
  const scratch = new PrivateFolder();
  let tunnel: Tunnel | undefined;
  try {
    tunnel = await openTunnel(options.ports);
    if (tunnel) await requireProxy(server);
    const confined = await confinedThread(server, options, scratch.path, tunnel);
    const [method, params] = threadId
      ? ["thread/resume", { ...confined, threadId, excludeTurns: true }]
      : ["thread/start", confined];
    const { thread } = await server.read(method, params, z.object({ thread: Identified }), OPEN_THREAD_MS);
    const session = new CodexSession(server, child, thread.id, async () => {
      scratch.remove();
      tunnel?.close();
      // Resuming through the driver tries this again.
      await dropProfile(program, thread.id, options).catch(() => {});
    });
    if (options.title?.trim()) await server.call("thread/name/set", { threadId: thread.id, name: options.title });
    return session;
  } catch (error) {
    await server.channel.close();
    scratch.remove();
    tunnel?.close();
    throw error;
  }
}
