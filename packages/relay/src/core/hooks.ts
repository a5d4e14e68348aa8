import { fromHex } from "@openmates/crypto";
import {
  type Delivery,
  fail,
  type HeldDelivery,
  HOOK_LIMITS,
  type HookRequest,
  MOST_SKEW_SECONDS,
} from "@openmates/protocol";
import { openAsComputer, type RelayContext, type Requester } from "./access.ts";
import type { Watchers } from "./watchers.ts";

const LONGEST_WAIT_MS = 20_000;

/** A webhook that takes deliveries. */
export interface OpenHook {
  project: string;
  hook: string;
  log: number;
  key: Uint8Array;
}

/** Deliveries have a channel apart from the log's, so that a flood of deliveries wakes nobody who only watches tasks. */
const channel = (project: string): string => `${project}/hooks`;

/** Holds webhooks' deliveries, sealed, until a receiver has dealt with them. */
export class Hooks {
  readonly #context: RelayContext;
  readonly #watchers: Watchers;

  constructor(context: RelayContext, watchers: Watchers) {
    this.#context = context;
    this.#watchers = watchers;
  }

  async serve(
    requester: Requester,
    project: string,
    request: HookRequest,
    signal?: AbortSignal,
  ): Promise<HeldDelivery[]> {
    const log = await this.#openAsWriter(requester, project);
    if (request.action === "take") return this.#take(project, log, request.hooks, signal);
    if (request.action === "list") return this.#list(log, request.hooks);
    await this.#context.database.transaction(async (sql) => {
      if (request.action === "open") {
        const others = await sql.query("SELECT 1 FROM hooks WHERE log = ?1 AND hook <> ?2", log, request.hook);
        if (others.length >= HOOK_LIMITS.perProject)
          fail("LIMIT_EXCEEDED", `A project can have at most ${HOOK_LIMITS.perProject} webhooks.`);
        const replace = "ON CONFLICT (log, hook) DO UPDATE SET key = excluded.key";
        return sql.run(`INSERT INTO hooks VALUES (?1, ?2, ?3) ${replace}`, log, request.hook, fromHex(request.key));
      }
      if (request.action === "drop")
        for (const id of request.ids) sql.run("DELETE FROM deliveries WHERE log = ?1 AND id = ?2", log, id);
      else
        for (const table of ["hooks", "deliveries"])
          sql.run(`DELETE FROM ${table} WHERE log = ?1 AND hook = ?2`, log, request.hook);
    });
    return [];
  }

  async find(project: string, hook: string): Promise<OpenHook> {
    const [found] = await this.#context.database.query<Pick<OpenHook, "log" | "key">>(
      "SELECT log, key FROM hooks WHERE log = (SELECT id FROM logs WHERE project = ?1) AND hook = ?2",
      ...[project, hook],
    );
    return found ? { ...found, project, hook } : fail("NOT_FOUND", "There is no such webhook, or it is paused.");
  }

  /** Seals a delivery before anything is stored. It is on the disk once this resolves. */
  async deliver({ project, hook, log, key }: OpenHook, delivery: Omit<Delivery, "receivedAt">): Promise<void> {
    const { database, now } = this.#context;
    const { sealDelivery, timestampOf } = await import("@openmates/protocol/deliveries");
    // A runner would drop it. If it is this clock that is wrong, the sender must know to try again.
    if (Math.abs(Number(timestampOf(delivery.headers)) - now()) > MOST_SKEW_SECONDS)
      fail("UNAUTHORIZED", "The delivery's timestamp is more than 5 minutes from the relay's clock.");
    const held = await database.query<{ hook: string }>("SELECT hook FROM deliveries WHERE log = ?1", log);
    if (
      held.length >= HOOK_LIMITS.heldPerProject ||
      held.filter((other) => other.hook === hook).length >= HOOK_LIMITS.heldPerHook
    )
      fail("RATE_LIMITED", "Too many deliveries are waiting. Try again later.");
    const sealed = await sealDelivery(key, project, hook, { ...delivery, receivedAt: now() });
    const values = [log, hook, now() + HOOK_LIMITS.heldSeconds, sealed];
    await database.transaction(async (sql) =>
      sql.run("INSERT INTO deliveries (log, hook, expires, sealed) VALUES (?1, ?2, ?3, ?4)", ...values),
    );
    this.#watchers.wake(channel(project));
    database.announce(channel(project));
  }

  async #openAsWriter(requester: Requester, project: string): Promise<number> {
    const [log, roster] = await openAsComputer(this.#context, requester, project, "work with webhooks");
    const writes = Object.values(roster).some(
      ({ role, devices }) => role !== "viewer" && devices.includes(requester.device),
    );
    return writes ? log.id : fail("FORBIDDEN", "A viewer cannot work with webhooks.");
  }

  /** Answers at once, and without the deliveries' bytes. */
  async #list(log: number, hooks: string[]): Promise<HeldDelivery[]> {
    const { database } = this.#context;
    const held = await database.query<Omit<HeldDelivery, "sealed">>(
      `SELECT id, hook FROM deliveries WHERE log = ?1 AND hook IN (SELECT value FROM ${database.each("?2")})
      ORDER BY id LIMIT ${HOOK_LIMITS.heldPerProject}`,
      ...[log, JSON.stringify(hooks)],
    );
    return held.map((delivery) => ({ ...delivery, sealed: new Uint8Array() }));
  }

  #take(project: string, log: number, hooks: string[], signal?: AbortSignal): Promise<HeldDelivery[]> {
    const { database } = this.#context;
    const oldest = (): Promise<HeldDelivery[]> =>
      database.query<HeldDelivery>(
        `SELECT id, hook, sealed FROM deliveries WHERE log = ?1 AND hook IN (SELECT value FROM ${database.each("?2")})
        ORDER BY id LIMIT ${HOOK_LIMITS.perReply}`,
        ...[log, JSON.stringify(hooks)],
      );
    return this.#watchers.wait(channel(project), {
      after: 0,
      longestMs: LONGEST_WAIT_MS,
      signal,
      read: oldest,
      // A delivery to another webhook ends the wait too, so that the runner asks again with its current list.
      isAnswer: (held, woken) => woken || held.length > 0,
    });
  }
}
