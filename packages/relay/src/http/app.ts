import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import {
  type Call,
  type ErrorCode,
  type ErrorData,
  type Failure,
  fail,
  OpenMatesError,
  SIGNUP_HEADER,
  WIRE_TYPE,
} from "@openmates/protocol";
import { Hono } from "hono";
import type { Relay } from "../core/relay.ts";
import { CALLS } from "./calls.ts";
import { deliveryReceiver } from "./deliveries.ts";
import { Gate, type GateOptions } from "./gate.ts";
import { Metrics } from "./metrics.ts";

/** One line of the relay's log. It never holds a token, an id or anything from a request's body. */
export type LogRecord = { level: "debug" | "info" | "error"; event: string } & Record<string, string | number>;

export interface AppOptions extends GateOptions {
  relay: Relay;
  mostWatchers: number;
  log(record: LogRecord): void;
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_INPUT: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  PROJECT_NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  RATE_LIMITED: 429,
};
const REFUSED = 409;
const HUNG_UP = 499;
const UNAVAILABLE = 503;
const OWN_FAULTS: ErrorCode[] = ["STORAGE_ERROR", "LOCK_TIMEOUT", "INTERNAL_ERROR"];
const OUT_OF_ORDER: Failure = {
  code: "RELAY_UNREACHABLE",
  message: "It cannot serve this just now. Its log says why.",
};
// No cookie or other ambient authority counts here, so any page may call.
const ANY_ORIGIN = { "access-control-allow-origin": "*" };

function failureReply(status: number, { code, message, field }: ErrorData): Response {
  const headers = { ...ANY_ORIGIN, "content-type": "application/json" };
  return new Response(JSON.stringify({ error: { code, message, field } }), { status, headers });
}

function hangUpSignal(outgoing: ServerResponse): AbortSignal {
  const controller = new AbortController();
  outgoing.once("close", () => outgoing.writableEnded || controller.abort());
  return controller.signal;
}

function isFromThisMachine({ socket, headers }: IncomingMessage): boolean {
  const proxied = headers["x-forwarded-for"] ?? headers.forwarded ?? headers["x-real-ip"];
  return /^(::1$|(::ffff:)?127\.)/.test(socket.remoteAddress ?? "") && !proxied;
}

export function createApp(options: AppOptions): Hono<{ Bindings: HttpBindings }> {
  const { relay, database, signup, mostWatchers, log } = options;
  const app = new Hono<{ Bindings: HttpBindings }>();
  const gate = new Gate(options);
  const metrics = new Metrics();

  function replyTo(error: unknown): Response {
    if (error instanceof OpenMatesError && !OWN_FAULTS.includes(error.code)) {
      return failureReply(STATUSES[error.code] ?? REFUSED, error);
    }
    if ((error as Error).name === "AbortError") return failureReply(HUNG_UP, OUT_OF_ORDER);
    log({ level: "error", event: "failure", message: (error as Error).message });
    return failureReply(UNAVAILABLE, OUT_OF_ORDER);
  }

  app.post("/v1/logs/:project{[0-9a-f]{64}}/:call", async ({ req, env, notFound }) => {
    const { project, call } = req.param() as { project: string; call: Call };
    if (!Object.hasOwn(CALLS, call)) return notFound();
    const started = performance.now();
    const reply = await gate
      .pass(env.incoming, { path: req.path, call }, async (requester, body) => {
        if ((call === "wait" || call === "hooks") && relay.watching >= mostWatchers)
          fail("RATE_LIMITED", "The relay has too many watchers.");
        const bytes = await CALLS[call](relay, {
          requester,
          project,
          body,
          signal: () => hangUpSignal(env.outgoing),
          withRoom: (...call) => gate.withRoom(requester, ...call),
        });
        return new Response(bytes as BodyInit, { headers: { ...ANY_ORIGIN, "content-type": WIRE_TYPE } });
      })
      .catch(replyTo);
    const { status } = reply;
    const ms = performance.now() - started;
    metrics.record(call, status, ms);
    log({ level: "debug", event: "request", call, status, ms: Math.round(ms) });
    return reply;
  });

  const receive = deliveryReceiver(relay);
  app.post("/v1/logs/:project{[0-9a-f]{64}}/hooks/:hook{[0-9a-f]{32}}", async ({ req, env, json }) => {
    const { project, hook } = req.param() as { project: string; hook: string };
    const started = performance.now();
    const reply = await receive(env.incoming, project, hook).then(({ body, status }) => json(body, status), replyTo);
    metrics.record("deliver", reply.status, performance.now() - started);
    return reply;
  });

  app.options("/v1/*", (context) =>
    context.body(null, 204, {
      ...ANY_ORIGIN,
      "access-control-allow-methods": "POST",
      "access-control-allow-headers": `authorization, content-type, ${SIGNUP_HEADER}`,
      "access-control-max-age": "86400",
    }),
  );

  app.get("/health", async (context) => {
    await database.query("SELECT 1 FROM settings LIMIT 1");
    return context.json({ status: "ok" });
  });

  app.get("/metrics", ({ env: { incoming }, text }) => {
    const token = incoming.headers.authorization?.replace(/^Bearer /, "");
    if (!isFromThisMachine(incoming) && !signup.accepts(token && encodeURIComponent(token), "metrics")) {
      fail("UNAUTHORIZED", "From another machine, metrics need the sign-up token as a bearer token.");
    }
    return text(metrics.text(relay.watching));
  });

  app.notFound(() => new Response("This is an openmates-tasks relay. It has no such page.\n", { status: 404 }));
  app.onError(replyTo);
  return app;
}
