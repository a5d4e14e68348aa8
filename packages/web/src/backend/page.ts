import type { PageMessage, ServerMessage } from "../shared/wire.ts";
import { batching } from "./batch.ts";
import { type Backend, callFromPage, failureOf, offeredBy } from "./calls.ts";
import type { Updates } from "./updates.ts";

export interface ServedPage {
  handle(message: PageMessage): void;
  /** The page has gone. Resolves once its last call has ended. */
  leave(): Promise<unknown>;
}

/** Answers one page's calls and keeps it up to date, whatever carries the messages. */
export function servePage(send: (message: ServerMessage) => void, backend: Backend, updates: Updates): ServedPage {
  const running = new Map<number, { stop: AbortController; done: Promise<unknown> }>();
  send({ syntax: backend.syntax, offered: offeredBy(backend) });
  const unfollow = updates.add(backend.session, send);

  function handle(message: PageMessage): void {
    const { id } = message;
    if ("abort" in message) {
      running.get(id)?.stop.abort();
      return;
    }
    const stop = new AbortController();
    const texts = batching((text) => send({ id, text }));
    const done = callFromPage(backend, message.name, message.input, {
      signal: stop.signal,
      onText: texts.add,
      onWrite: (write) => send({ id, write }),
    })
      .finally(texts.flush)
      .then(
        (output = null) => send({ id, output }),
        (error) => send({ id, error: failureOf(error) }),
      )
      .finally(() => running.delete(id));
    running.set(id, { stop, done });
  }

  function leave(): Promise<unknown> {
    unfollow();
    for (const { stop } of running.values()) stop.abort();
    return Promise.all([...running.values()].map(({ done }) => done));
  }

  return { handle, leave };
}
