import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { expectManyChecks, fail } from "@openmates/protocol";
import { Relay } from "./core/relay.ts";
import { createApp, type LogRecord } from "./http/app.ts";
import { Signup } from "./http/signup.ts";
import { openDatabase } from "./store/open.ts";
import { Waker, type WakerOptions } from "./web-push/waker.ts";

export { pushSender } from "./web-push/services.ts";
export type { LogRecord };

const SWEEP_MS = 60 * 60 * 1000;
const SHUTDOWN_WAIT_MS = 10_000;
/** Longer than proxies keep an idle connection, so that it is always they who close it. */
const KEEP_ALIVE_MS = 130_000;

export interface ServerOptions {
  /** A SQLite file, `:memory:`, or a `postgres://` URL. */
  database: string;
  /** 0, the default, picks a free one. */
  port?: number;
  host?: string;
  /** Without one, the relay makes a token when it first starts on a database, and keeps only its hash. */
  signupToken?: string;
  /** For each project. */
  quotaBytes?: number;
  /** For each device. */
  requestsPerSecond?: number;
  mostWatchers?: number;
  /** How browsers are woken. Tests put a sender of their own here. */
  webPush?: WakerOptions;
  log?(record: LogRecord): void;
  /** Milliseconds since 1970. */
  now?(): number;
}

export interface RunningRelay {
  url: string;
  /** The sign-up token, on the one start that made it. */
  madeToken: string | undefined;
  /** Finishes the requests in progress, ends waits, and closes the database. */
  close(): Promise<void>;
}

async function listen(server: Server, port: number, host: string): Promise<string> {
  try {
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === "EADDRINUSE" ? "another program is using it" : message;
    fail("INVALID_INPUT", `Cannot listen on port ${port} of ${host}: ${reason}. Choose another port or host.`);
  }
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

async function stopListening(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  const closeIdle = setInterval(() => server.closeIdleConnections(), 10);
  const closeAll = setTimeout(() => server.closeAllConnections(), SHUTDOWN_WAIT_MS);
  await closed;
  clearInterval(closeIdle);
  clearTimeout(closeAll);
}

export async function startRelay(options: ServerOptions): Promise<RunningRelay> {
  const { port = 0, host = "127.0.0.1", log = () => {}, now = Date.now } = options;
  const { quotaBytes = 10 * 2 ** 30, requestsPerSecond = 2000, mostWatchers = 20_000 } = options;
  await expectManyChecks();
  const database = await openDatabase(options.database);
  const logging = (event: string) => (error: unknown) =>
    log({ level: "error", event, message: (error as Error).message });
  const relay = new Relay(database, {
    quotaBytes,
    now,
    onError: logging("sweep"),
    webPush: (context) => new Waker(context, logging("web-push"), options.webPush),
  });
  const signup = new Signup();
  const app = createApp({ relay, database, signup, requestsPerSecond, mostWatchers, log, now });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(app.fetch));
  const sweeper = setInterval(() => void relay.sweep(), SWEEP_MS).unref();

  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    clearInterval(sweeper);
    relay.drain();
    closing ??= stopListening(server).then(() => relay.close());
    return closing;
  };
  try {
    const url = await listen(server, port, host);
    // Only now, so that a start which fails does not use up the one chance to see the token.
    const madeToken = await signup.load(database, options.signupToken?.trim());
    void relay.sweep();
    log({ level: "info", event: "listening", url });
    return { url, madeToken, close };
  } catch (error) {
    await close();
    throw error;
  }
}
