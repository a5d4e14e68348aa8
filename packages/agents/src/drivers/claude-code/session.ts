import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import type * as z from "zod/mini";
import { openTunnel } from "../../sandbox/ports.ts";
import type { Tunnel } from "../../sandbox/tunnel.ts";
import type { Visibility } from "../../sandbox/view.ts";
import { homeOf } from "../../system/environment.ts";
import { PrivateFolder } from "../../system/private-folder.ts";
import { Child } from "../child.ts";
import type { AgentEvent, AgentSession, EndEvent, Pause, RunOptions, StepEvent } from "../driver.ts";
import type { Program } from "../program.ts";
import { Replies } from "../replies.ts";
import { outputTail, type PreparedRun, prepareRun, Turns } from "../turns.ts";
import { confine, onlyInSandbox } from "./confinement.ts";
import { judgeFileTool } from "./file-tools.ts";
import * as messages from "./messages.ts";
import { asPlainText, nameArguments } from "./prompt.ts";
import { closedThread } from "./threads.ts";

const STREAMING = [
  "--print",
  "--verbose",
  "--input-format=stream-json",
  "--output-format=stream-json",
  "--include-partial-messages",
  "--replay-user-messages",
];

/** Asks this process before every tool call, whatever the user's own rules allow. */
const HOOKS = { PreToolUse: [{ hookCallbackIds: ["openmates"] }] };

class ClaudeCodeSession implements AgentSession {
  readonly threadId: string;
  readonly pid: number | null;
  readonly input: Writable;
  readonly #program: Program;
  readonly #child: Child;
  readonly #folder: string;
  readonly #view: Visibility;
  readonly #tunnel: Tunnel | undefined;
  readonly #privateFolder = new PrivateFolder();
  readonly #turns = new Turns();
  readonly #replies = new Replies();
  readonly #runningSteps = new Map<string, StepEvent>();
  /** Steering that the agent has not yet taken up. */
  readonly #unread = new Set<string>();
  readonly #countedSubagentMessages = new Set<string>();
  #usage: messages.Usage = {};
  #promptId = "";
  #lastMessage = "";
  #streamed = false;
  #retryAt: number | undefined;

  /** @param resumed - The id of a closed thread to go on with. */
  constructor(program: Program, options: PreparedRun, resumed: string | undefined, tunnel: Tunnel | undefined) {
    const { args: confinement, env, view } = confine(options, program.env, this.#privateFolder, tunnel);
    this.#tunnel = tunnel;
    this.#program = program;
    this.#folder = options.folder;
    this.#view = view;
    this.threadId = resumed ?? randomUUID();
    const args = [
      ...STREAMING,
      ...confinement,
      `${resumed ? "--resume" : "--session-id"}=${this.threadId}`,
      ...nameArguments(options.title),
      ...(options.model ? [`--model=${options.model}`] : []),
      ...(options.effort ? [`--effort=${options.effort}`] : []),
    ];
    this.#child = new Child(program, args, { cwd: options.folder, env });
    this.pid = this.#child.pid;
    this.input = this.#child.input;
    this.#child.listen(
      (message) => this.#receive(message),
      (reason) => {
        this.#replies.end(reason);
        this.#turns.abandon("failed", reason.message);
      },
    );
  }

  turn(prompt: string): AsyncIterable<AgentEvent> {
    return this.#turns.begin(async () => {
      this.#lastMessage = "";
      this.#unread.clear();
      this.#promptId = this.#say(prompt);
    });
  }

  async steer(text: string): Promise<boolean> {
    if (this.#turns.running) this.#unread.add(this.#say(text));
    return this.#turns.running;
  }

  async interrupt(): Promise<void> {
    if (!this.#turns.running) return;
    this.#unread.clear();
    const prompt = this.#promptId;
    const reply = await this.control({ subtype: "interrupt", cancel_queued: true });
    // A prompt that was cancelled before it began gets no result.
    if (prompt === this.#promptId && messages.Cancelled.safeParse(reply).data?.cancelled.includes(prompt)) {
      this.#turns.emit({ type: "end", outcome: "interrupted", message: "" });
    }
  }

  pause(): Promise<Pause> {
    return this.#child.pause();
  }

  async close(): Promise<void> {
    this.#turns.abandon("interrupted", this.#lastMessage);
    // Between turns too, the end of a background command would wake it.
    await this.#child.close(true);
    this.#privateFolder.remove();
    this.#tunnel?.close();
  }

  control(request: object): Promise<unknown> {
    return this.#program.inTime(
      this.#replies.ask((id) => this.#child.send({ type: "control_request", request_id: id, request })),
    );
  }

  #say(text: string): string {
    const uuid = randomUUID();
    this.#child.send({ type: "user", uuid, message: { role: "user", content: asPlainText(text) } });
    return uuid;
  }

  #receive(message: unknown): void {
    const read = <T>(schema: z.ZodMiniType<T>): T => this.#program.parse(schema, message);
    const { type, subtype, uuid, parent_tool_use_id: subagent } = read(messages.Envelope);
    switch (type) {
      case "stream_event":
        if (!subagent) this.#stream(read(messages.Streamed).event);
        break;
      case "assistant":
      case "user": {
        if (uuid) this.#unread.delete(uuid);
        const { id, usage, content } = read(messages.Said).message;
        if (subagent && id && usage && !this.#countedSubagentMessages.has(id)) {
          this.#countedSubagentMessages.add(id);
          this.#turns.emit(messages.usageEvent(usage));
        }
        if (typeof content !== "string")
          for (const block of content) this.#block(block, type === "assistant" && !subagent);
        break;
      }
      case "system":
        if (subtype === "init") this.#checkServers(read(messages.Init));
        if (subtype === "api_retry") {
          const { error, error_status: status } = read(messages.Retry);
          this.#turns.emit({ type: "retry", rateLimited: status === 429, message: error });
        }
        break;
      case "rate_limit_event": {
        const { status, resetsAt } = read(messages.Limit).rate_limit_info;
        this.#retryAt = status === "rejected" ? (resetsAt ?? undefined) : undefined;
        break;
      }
      case "control_request":
        this.#asked(read(messages.ControlRequest));
        break;
      case "control_response": {
        const { request_id: id, error, response } = read(messages.ControlResponse).response;
        this.#replies.settle(id, response, error ? this.#program.failed(error) : undefined);
        break;
      }
      case "result": {
        // Steering that came after the last tool call runs as a turn of its own, which callers see as part of this one.
        const ending = this.#ending(read(messages.Result));
        if (this.#unread.size === 0) this.#turns.emit(ending);
      }
    }
  }

  #checkServers({ mcp_servers: servers }: z.infer<typeof messages.Init>): void {
    const broken = servers.find((server) => server.status === "failed");
    if (!broken) return;
    this.#turns.abandon("failed", this.#program.failed(`the MCP server ${broken.name} did not start.`).message);
    void this.close();
  }

  #stream({ type, delta, message, usage }: z.infer<typeof messages.Streamed>["event"]): void {
    if (message) this.#usage = message.usage;
    if (type === "message_delta")
      this.#turns.emit(messages.usageEvent({ ...this.#usage, output_tokens: usage?.output_tokens }));
    if (delta?.text) {
      this.#streamed = true;
      this.#turns.emit({ type: "text", text: delta.text });
    }
  }

  #block(block: messages.Block, ownWords: boolean): void {
    if (block.type === "text" && ownWords) {
      this.#lastMessage = block.text ?? "";
      this.#turns.emit({ type: "text", text: this.#streamed ? "\n" : `${this.#lastMessage}\n` });
      this.#streamed = false;
    }
    if (block.type === "tool_use" && block.id && block.name) {
      const step: StepEvent = {
        type: "step",
        id: block.id,
        ...messages.describeTool(block.name, block.input ?? {}),
        state: "started",
      };
      this.#runningSteps.set(step.id, step);
      this.#turns.emit(step);
    }
    const started = this.#runningSteps.get(block.tool_use_id ?? "");
    if (block.type === "tool_result" && started) {
      this.#runningSteps.delete(started.id);
      this.#turns.emit({
        ...started,
        state: block.is_error ? "failed" : "completed",
        output: outputTail(messages.resultText(block)),
      });
    }
  }

  #asked({ request_id, request }: z.infer<typeof messages.ControlRequest>): void {
    const respond = (response: object): void =>
      this.#child.send({ type: "control_response", response: { request_id, ...response } });
    const succeed = (response: object): void => respond({ subtype: "success", response });
    if (request.subtype === "hook_callback") {
      succeed(this.#beforeTool(this.#program.parse(messages.HookInput, request.input)));
      return;
    }
    if (request.subtype !== "can_use_tool" || !request.tool_name || !this.#turns.running) {
      respond({ subtype: "error", error: "Nobody is here to answer." });
      return;
    }
    const input = request.input ?? {};
    // It doubts many a harmless command, such as `sed -i`, that its sandbox would hold anyway.
    if (request.tool_name === "Bash" && !input.dangerouslyDisableSandbox) {
      succeed({ behavior: "allow", updatedInput: { ...input, command: onlyInSandbox(String(input.command)) } });
      return;
    }

    this.#turns.emit({
      type: "permission",
      ...messages.describeTool(request.tool_name, input),
      reason: request.description ?? null,
      answer: (allow) =>
        succeed(
          allow ? { behavior: "allow", updatedInput: input } : { behavior: "deny", message: "The user declined this." },
        ),
    });
  }

  #beforeTool({ tool_name: tool, tool_input: input }: z.infer<typeof messages.HookInput>): object {
    const decide = (permissionDecision: "allow" | "deny", permissionDecisionReason: string): object => ({
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
    });
    // It wakes itself when a background command ends, and nobody would hear of what it did then.
    if (!this.#turns.running) return decide("deny", "Your turn has ended. Wait for the next message.");
    const verdict = judgeFileTool(tool, input, {
      view: this.#view,
      folder: this.#folder,
      home: homeOf(this.#program.env),
    });
    if ("hidden" in verdict)
      return decide("deny", `The home folder is hidden from this run, and with it "${verdict.hidden}".`);
    return verdict.onlyReadsShown ? decide("allow", "The run may read this.") : {};
  }

  /** A failed request still has the subtype `success`, so only `is_error` tells. */
  #ending(result: z.infer<typeof messages.Result>): EndEvent {
    if (!result.is_error) return { type: "end", outcome: "completed", message: result.result ?? "" };
    if (result.terminal_reason?.startsWith("aborted"))
      return { type: "end", outcome: "interrupted", message: this.#lastMessage };
    const message = result.result ?? result.errors?.join("\n") ?? "The turn failed.";
    if (result.api_error_status === 429)
      return { type: "end", outcome: "rate_limited", message, retryAt: this.#retryAt };
    return { type: "end", outcome: "failed", message };
  }
}

export async function startSession(program: Program, runOptions: RunOptions): Promise<AgentSession> {
  const options = prepareRun(runOptions, program.env);
  const resumed = options.threadId === undefined ? undefined : await closedThread(program, options.threadId);
  const session = new ClaudeCodeSession(program, options, resumed?.id, await openTunnel(options.ports));
  try {
    await session.control({ subtype: "initialize", hooks: HOOKS });
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
