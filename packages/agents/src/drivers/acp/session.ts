import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { OpenMatesError, UUID_PATTERN } from "@openmates/sdk";
import * as z from "zod/mini";
import { PrivateFolder } from "../../system/private-folder.ts";
import type { Child } from "../child.ts";
import type { EndEvent, Pause, RunOptions } from "../driver.ts";
import { ExchangeSession } from "../exchanges.ts";
import type { Program } from "../program.ts";
import { type AgentPaths, startSandboxed } from "../sandboxed.ts";
import { parseThreadId, threadNotFound } from "../thread.ts";
import { outputTail, type PreparedRun, prepareRun } from "../turns.ts";
import type { AcpAgent, Launch } from "./agents.ts";
import { describeCall, judgeCall, outputOf } from "./tool-calls.ts";

const AUTH_REQUIRED = -32000;
/** Not yet in the stable protocol, so an agent may leave it out. */
const Usage = z.object({
  usage: z.object({ inputTokens: z.number(), outputTokens: z.number(), cachedReadTokens: z.nullish(z.number()) }),
});
const CUT_SHORT: Record<string, string> = {
  max_tokens: "it ran out of tokens.",
  max_turn_requests: "it reached its limit of steps.",
  refusal: "the model refused to go on.",
};
const CANCELLED = { outcome: { outcome: "cancelled" } } as const;

export class AcpSession extends ExchangeSession {
  threadId = "";
  readonly pid: number | null;
  readonly input: Writable;
  readonly #program: Program;
  readonly #options: PreparedRun;
  readonly #launch: Launch;
  readonly #child: Child;
  readonly #paths: AgentPaths | null;
  readonly #scratch = new PrivateFolder();
  readonly #connection: acp.ClientConnection;
  readonly #calls = new Map<string, acp.ToolCallUpdate>();
  readonly #unanswered = new Set<() => void>();
  #sessionId = "";
  #lastMessage = "";
  #notice: string | undefined;

  constructor(program: Program, agent: AcpAgent, options: RunOptions) {
    super();
    this.#program = program;
    this.#options = prepareRun(options, program.env);
    this.#launch = agent.launch(this.#options, program.env);
    this.#paths = agent.paths(program.env);
    const child = startSandboxed(program, this.#options, {
      ...this.#launch,
      paths: this.#paths,
      scratch: this.#scratch,
    });
    this.#child = child;
    this.pid = child.pid;
    this.input = child.input;
    const readable = new ReadableStream<acp.AnyMessage>({
      start: (stream) =>
        child.listen(
          (message) => stream.enqueue(message as acp.AnyMessage),
          (reason) => this.#lose(reason),
        ),
    });
    this.#connection = acp
      .client({ name: "openmates" })
      .onNotification("session/update", ({ params }) => this.#update(params.update))
      .onRequest("session/request_permission", ({ params }) => this.#asked(params))
      .connect({ readable, writable: new WritableStream({ write: (message) => child.send(message) }) });
  }

  async start(): Promise<void> {
    const { folder: cwd, threadId, mcpServer, model, effort } = this.#options;
    const { noTools, namesModel } = this.#launch;
    const { agent } = this.#connection;
    // With no file or terminal capability offered, the agent acts by itself and this process does nothing for it.
    const hello = await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
    if (hello.protocolVersion !== acp.PROTOCOL_VERSION) throw this.#program.unexpected();
    if (mcpServer && noTools) this.#notice = `${this.#program.name} goes without the board's tools: ${noTools}.\n`;
    const mcpServers = (mcpServer && !noTools ? [mcpServer] : []).map(({ env = {}, ...server }) => ({
      ...server,
      env: Object.entries(env).map(([name, value]) => ({ name, value })),
    }));
    let offered: acp.SessionConfigOption[] | null | undefined;
    if (threadId === undefined) {
      const made: acp.NewSessionResponse = await agent.request("session/new", { cwd, mcpServers });
      this.#sessionId = made.sessionId;
      offered = made.configOptions;
      // A thread's id is a UUID. A session that is named otherwise is not found again, and the work starts afresh.
      this.threadId = UUID_PATTERN.test(this.#sessionId) ? this.#sessionId : randomUUID();
    } else {
      this.#sessionId = this.threadId = parseThreadId(threadId);
      const missing = threadNotFound(this.#program.name, threadId);
      if (!hello.agentCapabilities?.loadSession) throw missing;
      const loaded = await agent.request("session/load", { sessionId: threadId, cwd, mcpServers }).catch((error) => {
        throw error instanceof acp.RequestError && error.code !== AUTH_REQUIRED ? missing : error;
      });
      offered = (loaded as acp.LoadSessionResponse | undefined)?.configOptions;
    }
    if (model && !namesModel && !(await this.#choose(offered, "model", model)))
      throw this.#program.failed(`it offers no model called ${model}.`);
    if (effort) await this.#choose(offered, "thought_level", effort);
  }

  pause(): Promise<Pause> {
    return this.#child.pause();
  }

  explain(error: unknown): Error {
    if (!(error instanceof acp.RequestError)) return error as Error;
    const { name, command } = this.#program;
    if (error.code === AUTH_REQUIRED)
      return new OpenMatesError("AGENT_UNAVAILABLE", `${name} is not logged in. Run \`${command}\` and log in.`);
    return this.#program.failed(error.message);
  }

  protected async exchange(text: string, interrupted: AbortSignal): Promise<EndEvent> {
    const { agent } = this.#connection;
    const sessionId = this.#sessionId;
    if (this.#notice) this.turns.emit({ type: "text", text: this.#notice });
    this.#notice = undefined;
    this.#lastMessage = "";
    // Agents take a prompt that starts with `/` or `$` for one of their own commands.
    const prompt = [{ type: "text" as const, text: /^\s*[/$]/.test(text) ? `Message:\n${text}` : text }];
    const reply: Promise<acp.PromptResponse> = agent.request("session/prompt", { sessionId, prompt });
    const cancel = (): void => {
      agent.notify("session/cancel", { sessionId }).catch(() => {});
      for (const withdraw of this.#unanswered) withdraw();
      this.#program.inTime(reply.catch(() => {})).catch((silence) => this.#lose(silence));
    };
    interrupted.addEventListener("abort", cancel);
    try {
      const response = await reply;
      this.#endMessage();
      const usage = Usage.safeParse(response).data?.usage;
      if (usage) {
        const { inputTokens, outputTokens, cachedReadTokens } = usage;
        this.turns.emit({ type: "usage", inputTokens, outputTokens, cachedInputTokens: cachedReadTokens ?? 0 });
      }
      if (response.stopReason === "end_turn") return { type: "end", outcome: "completed", message: this.#lastMessage };
      throw this.#program.failed(CUT_SHORT[response.stopReason] ?? "it gave up its turn.");
    } catch (error) {
      // The protocol has no code for this. Gemini CLI passes on the model's status.
      if (error instanceof acp.RequestError && (error.code === 429 || /rate.?limit/i.test(error.message)))
        return { type: "end", outcome: "rate_limited", message: error.message };
      throw this.explain(error);
    } finally {
      interrupted.removeEventListener("abort", cancel);
    }
  }

  protected async release(atWork: boolean): Promise<void> {
    await this.#child.close(atWork);
    this.#connection.close();
    this.#scratch.remove();
  }

  #lose(reason: Error): void {
    this.turns.abandon("failed", reason.message);
    this.#connection.close(reason);
  }

  /** Sets an option of the session, if the agent offers that value. */
  async #choose(offered: acp.SessionConfigOption[] | null | undefined, category: string, value: string) {
    const option = offered?.find((other) => other.category === category);
    if (option?.type !== "select") return false;
    const choices = option.options.flatMap((item) => ("options" in item ? item.options : item));
    if (!choices.some((choice) => choice.value === value)) return false;
    const setting = { sessionId: this.#sessionId, configId: option.id, value };
    await this.#connection.agent.request("session/set_config_option", setting);
    return true;
  }

  #endMessage(): void {
    if (this.#lastMessage && !this.#lastMessage.endsWith("\n")) this.turns.emit({ type: "text", text: "\n" });
  }

  /** A loaded session replays its history while no turn runs, which is dropped. */
  #update(update: acp.SessionUpdate): void {
    if (!this.turns.running) return;
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      this.#lastMessage = outputTail(this.#lastMessage + update.content.text);
      this.turns.emit({ type: "text", text: update.content.text });
    }
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.#track(update);
  }

  /** An update holds only what has changed. Returns the whole call. */
  #track(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    const id = update.toolCallId;
    const before = this.#calls.get(id);
    const changes = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const call: acp.ToolCallUpdate = { toolCallId: id, ...before, ...Object.fromEntries(changes) };
    const step = { type: "step", id, ...describeCall(call) } as const;
    this.#calls.set(id, call);
    if (!before) {
      this.#endMessage();
      this.#lastMessage = "";
      this.turns.emit({ ...step, state: "started" });
    }
    if (call.status === "completed" || call.status === "failed") {
      this.#calls.delete(id);
      this.turns.emit({ ...step, state: call.status, output: outputTail(outputOf(call)) });
    }
    return call;
  }

  #asked({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    return new Promise((resolve) => {
      const withdraw = (): void => resolve(CANCELLED);
      if (!this.turns.running) return withdraw();
      // Never "always", which the agent would remember beyond this run.
      const answer = (allow: boolean): void => {
        this.#unanswered.delete(withdraw);
        const chosen = options.find(({ kind }) => kind === (allow ? "allow_once" : "reject_once"));
        resolve(chosen ? { outcome: { outcome: "selected", optionId: chosen.optionId } } : CANCELLED);
      };
      const call = this.#track(toolCall);
      const verdict = judgeCall(call, this.#options);
      if (verdict !== "ask") return answer(verdict === "allow");
      this.#unanswered.add(withdraw);
      const reason = `${this.#program.name} runs this ${this.#paths ? "with the network open" : "outside any sandbox"}.`;
      this.turns.emit({ type: "permission", ...describeCall(call), reason, answer });
    });
  }
}
