import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { fail, LIMITS, type Notice, type Session } from "@openmates/sdk";
import { WebSocketServer } from "ws";
import { type Backend, failureOf } from "../backend/calls.ts";
import { outlastingPages } from "../backend/lasting.ts";
import { Updates } from "../backend/updates.ts";
import { SUBPROTOCOL } from "../shared/wire.ts";
import { loadAssets } from "./assets.ts";
import { FILE_ROUTES } from "./files.ts";
import { Guard, SAFETY_HEADERS } from "./guard.ts";
import { serveSocket } from "./socket.ts";
import { Ticket, type TicketEvents } from "./ticket.ts";

export interface BoardOptions extends Omit<Backend, "session"> {
  openSession(onNotice: (notice: Notice) => void): Promise<Session>;
  /** The folder that holds the built app. */
  assets: string;
  /** By default any free one: at a known port, another user could get there first and leave a script behind. */
  port?: number;
}

export interface RunningBoard {
  /** Whoever has this address can act as the user until the board is closed. */
  url: string;
  /** Returns an address that works for one browser, for a short time. */
  issueTicket(events: TicketEvents): string;
  close(): Promise<void>;
}

async function listen(server: Server, port = 0): Promise<number> {
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EADDRINUSE" && code !== "EACCES") throw error;
    const message = `Port ${port} is in use or not allowed. Choose another, or name none.`;
    return fail("INVALID_STATE", message, { field: "port" });
  }
}

export async function serveBoard(options: BoardOptions): Promise<RunningBoard> {
  const guard = new Guard();
  const updates = new Updates();
  const sendAsset = await loadAssets(options.assets);
  const closing = new AbortController();
  const operations = outlastingPages(options.operations, closing.signal);
  const backend = { ...options, operations, session: await options.openSession(updates.notify) };

  function answer(request: IncomingMessage, response: ServerResponse): unknown {
    response.setHeaders(SAFETY_HEADERS);
    const path = request.url?.split("?")[0] ?? "/";
    if (!guard.isOwnHost(request)) return response.writeHead(403).end();
    if (request.method === "GET" && !path.startsWith("/api/")) return sendAsset(path, response);
    if (!guard.admits(request, request.headers.authorization?.replace("Bearer ", ""))) {
      return response.writeHead(403).end();
    }
    const route = FILE_ROUTES.get(path);
    if (!route) return response.writeHead(404).end();
    return route(backend, request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(400).end(JSON.stringify(failureOf(error)));
      request.resume();
    });
  }

  const pages = new Set<Promise<unknown>>();
  const byTicket = new WeakSet<object>();
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LIMITS.requestBytes });
  // A large attachment may take longer than any limit that would suit a public server.
  const server = createServer({ requestTimeout: 0 }, answer).on("upgrade", (request, socket, head) => {
    const [name, secret] = request.headers["sec-websocket-protocol"]?.split(/, */) ?? [];
    if (name !== SUBPROTOCOL || !guard.admits(request, secret)) {
      return socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n");
    }
    return sockets.handleUpgrade(request, socket, head, (page) => {
      if (secret !== guard.secret) byTicket.add(page);
      const served = serveSocket(page, backend, updates).finally(() => pages.delete(served));
      pages.add(served);
    });
  });

  function issueTicket({ onEnded, onContested }: TicketEvents): string {
    guard.ticket = new Ticket({
      onEnded,
      onContested() {
        for (const page of sockets.clients) if (byTicket.has(page)) page.terminate();
        onContested();
      },
    });
    return guard.ticket.text;
  }

  async function close(): Promise<void> {
    closing.abort();
    server.close().closeAllConnections();
    for (const page of sockets.clients) page.terminate();
    await Promise.all(pages);
    await backend.session.close();
  }

  try {
    const root = `http://127.0.0.1:${await listen(server, options.port)}/`;
    return {
      url: `${root}#key=${guard.secret}`,
      issueTicket: (events) => `${root}#ticket=${issueTicket(events)}`,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
