import { setTimeout as sleep } from "node:timers/promises";
import type { WebPushRequest } from "@openmates/protocol";
import type { RelayContext, Requester } from "../core/access.ts";
import type { Landing, WebPush } from "../core/web-push.ts";
import { isPushService, pushSender, type SendPush } from "./services.ts";
import { owe, prune, serve } from "./subscriptions.ts";
import { pushHeaders, type Subscription } from "./vapid.ts";

export interface WakerOptions {
  send?: SendPush;
  /** The least time between two pushes to one device. It doubles with each failure. */
  gapMs?: number;
}

const GAP_MS = 10_000;
/** After these, what is owed waits for the next wake or sweep. */
const MOST_FAILURES = 5;
const GONE = [404, 410];

type Owed = Subscription & { log: number; project: string; owed: number };

/**
 * Sends empty pushes. A subscription's row holds the last entry that it is owed one for, so a wake that must wait its
 * turn outlasts a restart, and all that come meanwhile go as one.
 */
export class Waker implements WebPush {
  readonly #context: RelayContext;
  readonly #onError: (error: unknown) => void;
  readonly #send: SendPush;
  readonly #gapMs: number;
  readonly #headers = pushHeaders();
  /** The devices that are being sent to or have just been, and whether each must be looked at again. */
  readonly #busy = new Map<string, boolean>();
  readonly #running = new Set<Promise<void>>();
  readonly #closing = new AbortController();

  constructor(context: RelayContext, onError: (error: unknown) => void, options: WakerOptions = {}) {
    this.#context = context;
    this.#onError = onError;
    this.#send = options.send ?? pushSender();
    this.#gapMs = options.gapMs ?? GAP_MS;
  }

  serve(requester: Requester, project: string, request: WebPushRequest): Promise<void> {
    return serve(this.#context, requester, project, request);
  }

  landed(landing: Landing): void {
    this.#inBackground(async () => {
      if (landing.mayRemove) await prune(this.#context.database, landing.project);
      if (landing.wakes.length > 0) for (const device of await owe(this.#context, landing)) this.#wake(device);
    });
  }

  sweep(): void {
    this.#inBackground(async () => {
      const { database } = this.#context;
      const select =
        "SELECT project FROM logs WHERE id IN (SELECT log FROM subscriptions UNION SELECT log FROM wake_marks)";
      for (const { project } of await database.query<{ project: string }>(select)) await prune(database, project);
      const owed = await database.query<{ device: string }>("SELECT DISTINCT device FROM subscriptions WHERE owed > 0");
      for (const { device } of owed) this.#wake(device);
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #inBackground(job: () => Promise<void>): void {
    const running: Promise<void> = job()
      .catch(this.#onError)
      .then(() => void this.#running.delete(running));
    this.#running.add(running);
  }

  #wake(device: string): void {
    const isBusy = this.#busy.has(device);
    this.#busy.set(device, true);
    if (!isBusy) this.#inBackground(() => this.#attend(device));
  }

  async #attend(device: string): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; this.#busy.get(device) && !signal.aborted; ) {
      this.#busy.set(device, false);
      try {
        if (!(await this.#deliver(device))) continue;
        failures = 0;
      } catch (error) {
        this.#onError(error);
        if (++failures === MOST_FAILURES) break;
        this.#busy.set(device, true);
      }
      // Each wait has a signal of its own, since Node warns of one that has many listeners.
      await sleep(this.#gapMs * 2 ** failures, undefined, { signal: AbortSignal.any([signal]) }).catch(() => {});
    }
    this.#busy.delete(device);
  }

  /** Sends one push for all of a device's projects, and says whether any was owed. Throws if it is worth a retry. */
  async #deliver(device: string): Promise<boolean> {
    const { database, now } = this.#context;
    const rows = await database.query<Owed>(
      `SELECT log, (SELECT project FROM logs WHERE id = log) AS project, endpoint, key, contact, owed
      FROM subscriptions WHERE device = ?1 AND owed > 0`,
      device,
    );
    const [first] = rows;
    if (!first) return false;
    const { endpoint } = first;
    const status = isPushService(endpoint) ? await this.#send(endpoint, this.#headers(first, now())) : 410;
    const refusal = new Error(`${new URL(endpoint).host} answered a push with ${status}.`);
    if (status === 429 || status >= 500) throw refusal;
    const isGone = GONE.includes(status);
    if (status >= 300 && !isGone) this.#onError(refusal);
    const settled = rows.filter((row) => row.endpoint === endpoint);
    if (settled.length < rows.length) this.#busy.set(device, true);
    await database.transaction(
      async (sql) => {
        if (isGone) return sql.run("DELETE FROM subscriptions WHERE device = ?1 AND endpoint = ?2", device, endpoint);
        for (const { log, owed } of settled)
          sql.run("UPDATE subscriptions SET owed = 0 WHERE log = ?1 AND device = ?2 AND owed = ?3", log, device, owed);
      },
      { durable: false },
    );
    if (isGone) for (const { project } of settled) await prune(database, project);
    return true;
  }
}
