import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql as Pool } from "postgres";
import type { ChangeListener, Database } from "./database.ts";

const CHANNEL = "openmates_appended";
const ANNOUNCE_EVERY_MS = 10;
const RELISTEN_MS = 1000;
const POOLED_POLL_MS = 250;

/**
 * Tells relay processes of each other's appends. NOTIFY takes one lock for the whole server until its transaction
 * has committed, so it is sent after the append's own, and for many appends at once.
 * @param pooled - LISTEN belongs to a session, which a pooler may not keep, so listeners are told to look for themselves.
 */
export function postgresSignals(
  pool: Pool,
  pooled: boolean,
): Pick<Database, "announce" | "listen"> & { stop(): Promise<void> } {
  const sender = randomUUID();
  const unannounced = new Set<string>();
  const listeners = new Set<ChangeListener>();
  let announcing: Promise<void> | undefined;
  let listening = false;
  let stopped = false;

  async function announceAll(): Promise<void> {
    while (unannounced.size > 0) {
      const payloads = [...unannounced].map((project) => `${project} ${sender}`);
      unannounced.clear();
      await pool`SELECT count(pg_notify(${CHANNEL}, payload)) FROM unnest(${payloads}::text[]) AS payload`.catch(
        () => {},
      );
      await sleep(ANNOUNCE_EVERY_MS);
    }
    announcing = undefined;
  }

  function hear(payload: string): void {
    const [project = "", from] = payload.split(" ");
    if (from !== sender) for (const listener of listeners) listener.appended(project);
  }

  /** Once this has worked, the driver listens again by itself after a lost connection, and says when. */
  function startListening(): void {
    const catchUp = (): void => {
      for (const listener of listeners) listener.unsure();
    };
    if (!stopped) pool.listen(CHANNEL, hear, catchUp).catch(() => setTimeout(startListening, RELISTEN_MS).unref());
  }

  return {
    announce(project) {
      unannounced.add(project);
      announcing ??= announceAll();
    },
    listen(listener) {
      if (pooled) {
        const timer = setInterval(listener.unsure, POOLED_POLL_MS);
        return () => clearInterval(timer);
      }
      listeners.add(listener);
      if (!listening) startListening();
      listening = true;
      return () => listeners.delete(listener);
    },
    async stop() {
      stopped = true;
      await announcing;
    },
  };
}
