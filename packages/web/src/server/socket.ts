import type { WebSocket } from "ws";
import type { Backend } from "../backend/calls.ts";
import { servePage } from "../backend/page.ts";
import type { Updates } from "../backend/updates.ts";

const MALFORMED = 1007;

/** Serves one page. Resolves once it has gone and its last call has ended. */
export function serveSocket(socket: WebSocket, backend: Backend, updates: Updates): Promise<unknown> {
  const page = servePage((message) => socket.send(JSON.stringify(message)), backend, updates);
  socket.on("message", (data) => {
    try {
      page.handle(JSON.parse(String(data)));
    } catch {
      socket.close(MALFORMED);
    }
  });
  socket.on("error", () => socket.terminate());
  return new Promise((resolve) => socket.on("close", () => resolve(page.leave())));
}
