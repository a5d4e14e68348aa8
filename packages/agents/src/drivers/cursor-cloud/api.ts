import { setTimeout as sleep } from "node:timers/promises";
import { fetchWith } from "@openmates/proxy";
import { OpenMatesError, shorten, suggest } from "@openmates/sdk";
import * as z from "zod/mini";
import type { Environment } from "../../system/environment.ts";

export interface CloudAccess {
  url: string;
  apiKey: string;
  /** Between looks at a run. The default keeps two runs within Cursor's 20 requests a minute. */
  pollMs?: number;
}

const POLL_MS = 10_000;
const REQUEST_MS = 60_000;
const LONGEST_WAIT_MS = 120_000;
const TRIES = 4;

const id = z.string().check(z.regex(/^[\w-]{1,128}$/));
export const CloudRun = z.object({ id, status: z.string(), result: z.nullish(z.string()) });
export const Started = z.object({ run: z.object({ id }) });
export const CloudAgent = z.object({ latestRunId: id });
const tokens = z._default(z.number(), 0);
const Usage = z.object({
  inputTokens: tokens,
  outputTokens: tokens,
  cacheReadTokens: tokens,
  cacheWriteTokens: tokens,
});
export const Spent = z.object({ runs: z.array(z.object({ id, usage: Usage })) });
const Failure = z.object({ error: z.union([z.object({ message: z.string() }), z.string()]) });

/** Status 0 means that no answer came. */
export class Refusal extends OpenMatesError {
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, said: string, retryAfterMs?: number) {
    const what = status === 0 ? "could not be reached" : `answered HTTP ${status}`;
    const message = `Cursor Cloud ${what}: ${said.replace(/\.$/, "")}.`;
    const newKey = suggest("To set another", "agents.configure", { agent: "cursor-cloud", apiKey: null });
    super("AGENT_FAILED", status === 401 ? `${message} Check the key.` : message, status === 401 ? newKey : {});
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }

  get passing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const refusedWith = (error: unknown, status: number): error is Refusal =>
  error instanceof Refusal && error.status === status;

interface Call {
  /** Makes it a POST. */
  body?: object;
  /** How often to try while the trouble may pass. */
  tries?: number;
  signal?: AbortSignal;
  onRetry?(refusal: Refusal): void;
}

/** Version 1 of Cursor's Cloud Agents API. */
export class CloudApi {
  readonly pollMs: number;
  readonly #access: CloudAccess;
  readonly #env: Environment;

  constructor(access: CloudAccess, env: Environment) {
    this.#env = env;
    this.#access = access;
    this.pollMs = access.pollMs ?? POLL_MS;
  }

  async call<T>(path: string, schema: z.ZodMiniType<T>, call: Call = {}): Promise<T> {
    for (let tried = 1; ; tried++) {
      try {
        const reply = schema.safeParse(await this.#send(path, call));
        if (reply.success) return reply.data;
        throw new OpenMatesError("AGENT_FAILED", "Cursor Cloud gave an unexpected reply. Update openmates.");
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!(error instanceof Refusal && error.passing) || tried >= (call.tries ?? TRIES)) throw error;
        call.onRetry?.(error);
        const wait = error.retryAfterMs ?? (this.pollMs / 10) * 2 ** tried;
        await sleep(Math.min(wait, LONGEST_WAIT_MS), undefined, { signal: call.signal });
      }
    }
  }

  async #send(path: string, { body, signal }: Call): Promise<unknown> {
    const { url, apiKey } = this.#access;
    const late = AbortSignal.timeout(REQUEST_MS);
    const unreachable = (error: Error): never => {
      // Reading `late` here also keeps Node 20 from collecting it, as it does if only `AbortSignal.any` holds it.
      const cause = late.aborted ? late.reason : (error.cause ?? error);
      throw new Refusal(0, (cause as Error).message);
    };
    const response = await fetchWith(this.#env)(`${url.replace(/\/+$/, "")}/v1/agents${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Basic ${btoa(`${apiKey}:`)}`, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      // A redirect would take the task to a host that the user never named.
      redirect: "manual",
      signal: AbortSignal.any([late, ...(signal ? [signal] : [])]),
    }).catch(unreachable);
    const reply: unknown = await response.json().catch((error) => (response.ok ? unreachable(error) : undefined));
    if (response.ok) return reply;
    const { error = response.statusText } = Failure.safeParse(reply).data ?? {};
    // The message goes on the task, for every member to read.
    const said = shorten((typeof error === "string" ? error : error.message).replaceAll(apiKey, "[key]"), 500);
    throw new Refusal(response.status, said, Number(response.headers.get("retry-after")) * 1000 || undefined);
  }
}
