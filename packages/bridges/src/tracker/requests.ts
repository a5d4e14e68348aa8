import { setTimeout as sleep } from "node:timers/promises";
import { type Advice, type ErrorCode, OpenMatesError, suggest } from "@openmates/sdk";
import type { ServiceAccess } from "./service.ts";

const CODES = {
  /** The token, or its access to the whole source, is gone. */
  denied: "UNAUTHORIZED",
  /** The token may not do this. Other requests may still work. */
  forbidden: "UNAUTHORIZED",
  busy: "RATE_LIMITED",
  down: "SERVICE_UNREACHABLE",
  /** The service broke down over this request, which one ticket can cause. */
  crashed: "SERVICE_UNREACHABLE",
  /** The ticket has changed since it was read. */
  stale: "VERSION_CONFLICT",
  /** This one request is at fault. */
  refused: "INVALID_INPUT",
  missing: "NOT_FOUND",
} satisfies Record<string, ErrorCode>;

export class ServiceFault extends OpenMatesError {
  readonly kind: keyof typeof CODES;
  readonly waitMs: number | undefined;

  constructor(kind: keyof typeof CODES, message: string, { waitMs, ...advice }: Advice & { waitMs?: number } = {}) {
    super(CODES[kind], message, advice);
    this.kind = kind;
    this.waitMs = waitMs;
  }
}

export const isFault = (error: unknown, ...kinds: ServiceFault["kind"][]): error is ServiceFault =>
  error instanceof ServiceFault && kinds.includes(error.kind);

/** For measuring pauses. It is no time of day. */
export const elapsedMs = (): number => performance.now();

/** The service's own time at an answer. NaN if it gave none. */
export const timeOf = (headers: Headers | undefined): number => Date.parse(headers?.get("date") ?? "");

export function tokenRefused(message: string): ServiceFault {
  const advice = suggest("To give a bridge a new one", "bridges.configure", { token: null });
  return new ServiceFault("denied", message, advice);
}

export const changedMeanwhile = (): ServiceFault => new ServiceFault("stale", "It was edited meanwhile.");

const TRIES = 4;
const TIMEOUT_MS = 30_000;
const FIRST_PAUSE_MS = 200;
/** A longer wait ends the round instead. */
const LONGEST_WAIT_MS = 30_000;
export const LONGEST_REQUEST_SECONDS = (TRIES * (TIMEOUT_MS + LONGEST_WAIT_MS)) / 1000;

/** What requests take from the process that sends them. */
export interface RequestOptions {
  /** For the proxy variables. */
  env: Readonly<Record<string, string | undefined>>;
  signal?: AbortSignal;
}

interface Pace {
  perSecond: number;
  /** How many requests may go at once after a rest. */
  burst: number;
}

/** By token, since bridges that share one share its limit. */
const budgets = new Map<string, { spentUntil: number; heldUntil: number }>();

/** Sends one bridge's requests within the service's rate limit, and again after a passing fault. */
export class Requests {
  protected readonly access: ServiceAccess;
  protected readonly env: RequestOptions["env"];
  readonly #budget: { spentUntil: number; heldUntil: number };
  readonly #pace: Pace;
  readonly #explain: (error: unknown) => ServiceFault;
  readonly #signal: AbortSignal | undefined;
  #answeredAt = 0;

  constructor(
    access: ServiceAccess,
    pace: Pace,
    explain: (error: unknown) => ServiceFault,
    { env, signal }: RequestOptions,
  ) {
    this.access = access;
    this.env = env;
    this.#budget = budgets.get(access.token) ?? { spentUntil: 0, heldUntil: 0 };
    budgets.set(access.token, this.#budget);
    this.#pace = pace;
    this.#explain = explain;
    this.#signal = signal;
  }

  /** The service's time, so that a wrong clock here skips no change. */
  now(): number {
    return this.#answeredAt;
  }

  protected noteAnswer(headers: Headers | undefined): void {
    this.#answeredAt = timeOf(headers) || this.#answeredAt;
  }

  /** @param repeatable - False if a request whose answer was lost may have taken effect, and would again. */
  protected async send<T>(request: (signal: AbortSignal) => Promise<T>, repeatable = true): Promise<T> {
    for (let tries = 1; ; tries++) {
      await this.#turn();
      try {
        return await this.#timed(request);
      } catch (error) {
        this.#signal?.throwIfAborted();
        if (error instanceof OpenMatesError) throw error;
        const fault = this.#explain(error);
        const wait = fault.waitMs ?? FIRST_PAUSE_MS * 2 ** (tries - 1);
        const passing = fault.kind === "busy" || (isFault(fault, "down", "crashed") && repeatable);
        if (!passing || tries === TRIES || wait > LONGEST_WAIT_MS) throw fault;
        this.#budget.heldUntil = Math.max(this.#budget.heldUntil, elapsedMs() + wait);
      }
    }
  }

  async #timed<T>(request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, TIMEOUT_MS);
    this.#signal?.addEventListener("abort", end);
    return request(ending.signal).finally(() => {
      clearTimeout(timer);
      this.#signal?.removeEventListener("abort", end);
    });
  }

  async #turn(): Promise<void> {
    this.#signal?.throwIfAborted();
    const budget = this.#budget;
    const gap = 1000 / this.#pace.perSecond;
    const now = elapsedMs();
    budget.spentUntil = Math.max(budget.spentUntil, budget.heldUntil, now) + gap;
    const wait = Math.max(budget.heldUntil, budget.spentUntil - this.#pace.burst * gap) - now;
    if (wait > 0) await sleep(Math.ceil(wait) + 1, undefined, { signal: this.#signal });
  }
}
