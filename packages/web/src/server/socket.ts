import type { WebSocket } from "ws";
import type { PageMessage, ServerMessage } from "../shared/wire.ts";
import { batching } from "./batch.ts";
import { type Backend, callFromPage, failureOf } from "./calls.ts";
import type { Updates } from "./updates.ts";

const MALFORMED = 1007;

/** Serves one page. Resolves once it has gone and its last call has ended. */
export function servePage(socket: WebSocket, backend: Backend, updates: Updates): Promise<unknown> {
  const send = (message: ServerMessage): void => socket.send(JSON.stringify(message));
  const running = new Map<number, { stop: AbortController; done: Promise<unknown> }>();
  send({ syntax: backend.syntax });
  const leave = updates.add(backend.session, send);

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

  socket.on("message", (data) => {
    try {
      handle(JSON.parse(String(data)));
    } catch {
      socket.close(MALFORMED);
    }
  });
  socket.on("error", () => socket.terminate());
  return new Promise((resolve) => {
    socket.on("close", () => {
      leave();
      for (const { stop } of running.values()) stop.abort();
      resolve(Promise.all([...running.values()].map(({ done }) => done)));
    });
  });
}
