import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AI_NAMES, fail } from "@openmates/sdk";
import * as z from "zod/mini";
import type { DriverOptions, EndEvent, RunDriver, RunOptions } from "../driver.ts";
import { ExchangeSession } from "../exchanges.ts";
import { requireFolder } from "../program.ts";
import { parseThreadId, threadNotFound } from "../thread.ts";
import { type CloudAccess, CloudAgent, CloudApi, CloudRun, Refusal, refusedWith, Spent, Started } from "./api.ts";
import { type SharedBranch, sharedBranch } from "./branch.ts";

const NAME = AI_NAMES.cursor_cloud;
const ENDINGS = ["FINISHED", "ERROR", "CANCELLED", "EXPIRED"];
const HANDING_BACK =
  "You have no tools of the task board here, so report in your final message. Commit your work and push it to this branch.";

interface CloudOptions extends DriverOptions {
  /** Throws if no more text may go there. */
  beforeSending?(): Promise<void>;
  /** Unix seconds. */
  now(): number;
}

type SessionOptions = RunOptions & Pick<CloudOptions, "beforeSending" | "now">;

/** One cloud agent, and one of its runs for each prompt. */
class CloudSession extends ExchangeSession {
  readonly threadId: string;
  readonly pid = null;
  readonly #api: CloudApi;
  readonly #branch: SharedBranch;
  readonly #options: SessionOptions;
  readonly #closed = new AbortController();
  /** The agent's newest run. Undefined until the agent exists. */
  #latest: string | undefined;

  constructor(api: CloudApi, branch: SharedBranch, options: SessionOptions) {
    super();
    this.#api = api;
    this.#branch = branch;
    this.#options = options;
    this.threadId = options.threadId === undefined ? randomUUID() : parseThreadId(options.threadId);
  }

  get #path(): string {
    return `/bc-${this.threadId}`;
  }

  async findAgain(): Promise<void> {
    this.#latest = await this.#newestRun().catch((error) => {
      throw refusedWith(error, 404) ? threadNotFound(NAME, this.threadId) : error;
    });
  }

  protected async exchange(prompt: string, interrupted: AbortSignal): Promise<EndEvent> {
    try {
      if (this.#latest) await this.#await(this.#latest, interrupted);
      await this.#options.beforeSending?.();
      await this.#branch.create();
      interrupted.throwIfAborted();
      this.#latest = await this.#begin(`${prompt}\n\n${HANDING_BACK}`);
      this.turns.emit({ type: "text", text: `${NAME} is at work: https://cursor.com/agents${this.#path}\n` });
      const { status, result } = await this.#await(this.#latest, interrupted);
      await this.#count(this.#latest);
      if (status !== "FINISHED") fail("AGENT_FAILED", `${NAME}'s run ended as ${status}. ${result ?? ""}`.trim());
      this.turns.emit({ type: "text", text: `${result ?? ""}\n` });
      return { type: "end", outcome: "completed", message: result ?? "" };
    } catch (error) {
      if (!refusedWith(error, 429)) throw error;
      const retryAt = error.retryAfterMs && this.#options.now() + Math.ceil(error.retryAfterMs / 1000);
      return { type: "end", outcome: "rate_limited", message: error.message, retryAt };
    }
  }

  leave(): void {
    this.#closed.abort();
  }

  protected async release(): Promise<void> {
    if (!this.#closed.signal.aborted) await this.interrupt();
    this.#closed.abort();
  }

  #call<T>(path: string, schema: z.ZodMiniType<T>, call: Parameters<CloudApi["call"]>[2] = {}): Promise<T> {
    return this.#api.call(path, schema, {
      signal: this.#closed.signal,
      onRetry: ({ status, message }) => this.turns.emit({ type: "retry", rateLimited: status === 429, message }),
      ...call,
    });
  }

  async #newestRun(): Promise<string> {
    return (await this.#call(this.#path, CloudAgent)).latestRunId;
  }

  /** A lost reply must not start the work twice. The agent's id is ours, so only its creation is safe to repeat. */
  async #begin(text: string): Promise<string> {
    const { model, title } = this.#options;
    const creation = {
      prompt: { text },
      agentId: this.#path.slice(1),
      name: title && [...title].slice(0, 50).join(""),
      model: model && { id: model },
      repos: [{ url: this.#branch.url, startingRef: this.#branch.name }],
      workOnCurrentBranch: true,
      autoCreatePR: false,
    };
    try {
      const started = this.#latest
        ? this.#call(`${this.#path}/runs`, Started, { body: { prompt: { text } }, tries: 1 })
        : this.#call("", Started, { body: creation });
      return (await started).run.id;
    } catch (error) {
      const mayHaveBegun = error instanceof Refusal && (this.#latest ? error.passing : error.status === 409);
      const newest = mayHaveBegun && (await this.#newestRun().catch(() => undefined));
      if (newest && newest !== this.#latest) return newest;
      throw error;
    }
  }

  /** Waits for a run's end through any outage, and takes in its commits. */
  async #await(run: string, interrupted: AbortSignal): Promise<z.infer<typeof CloudRun>> {
    const path = `${this.#path}/runs/${run}`;
    const signal = AbortSignal.any([interrupted, this.#closed.signal]);
    try {
      for (;;) {
        const state = await this.#call(path, CloudRun, { signal, tries: Number.POSITIVE_INFINITY });
        if (ENDINGS.includes(state.status)) {
          await this.#branch.pull();
          return state;
        }
        await sleep(this.#api.pollMs, undefined, { signal });
      }
    } catch (error) {
      if (interrupted.aborted) await this.#cancel(path);
      throw error;
    }
  }

  async #cancel(path: string): Promise<void> {
    await this.#call(`${path}/cancel`, z.unknown(), { body: {}, signal: undefined }).catch((error: Error) => {
      // 409 says that it had already ended.
      if (refusedWith(error, 409)) return;
      this.turns.emit({ type: "text", text: `${error.message} It may still be at work: stop it at cursor.com.\n` });
    });
  }

  /** Not every account is told its usage. */
  async #count(run: string): Promise<void> {
    const spent = await this.#call(`${this.#path}/usage?runId=${run}`, Spent).catch(() => undefined);
    const usage = spent?.runs.find(({ id }) => id === run)?.usage;
    if (!usage) return;
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
    this.turns.emit({
      type: "usage",
      inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens,
      cachedInputTokens: cacheReadTokens,
      outputTokens,
    });
  }
}

export function cursorCloudDriver(access: CloudAccess, { env, beforeSending, now }: CloudOptions): RunDriver {
  return {
    async run(options) {
      if (options.readOnly) fail("AGENT_UNAVAILABLE", `${NAME} cannot be kept from changing files.`);
      requireFolder(options.folder);
      const branch = await sharedBranch(options.folder, env);
      const session = new CloudSession(new CloudApi(access, env), branch, { ...options, beforeSending, now });
      if (options.threadId !== undefined) await session.findAgain();
      return session;
    },
  };
}
