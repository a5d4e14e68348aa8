import type { IncomingMessage } from "node:http";
import { hashBytes } from "@openmates/crypto";
import {
  fail,
  MOST_SKEW_SECONDS,
  mostRequestBytes,
  roughDuration,
  SIGNUP_HEADER,
  verifyRequest,
} from "@openmates/protocol";
import { type Requester, requireKnown } from "../core/access.ts";
import type { Sql } from "../store/database.ts";
import { readBody } from "./body.ts";
import { RateLimit } from "./rate-limit.ts";
import type { Signup } from "./signup.ts";

/** A device that the relay does not know may send this much. */
const SMALL_BODY_BYTES = 128 * 1024;
const MOST_HELD_BYTES = 256 * 1024 * 1024;
const BURST_SECONDS = 10;

export interface GateOptions {
  database: Sql;
  signup: Signup;
  requestsPerSecond: number;
  now(): number;
}

function requireSize(call: string, size: number): void {
  const most = mostRequestBytes(call);
  if (size > most) fail("LIMIT_EXCEEDED", `A request can be at most ${most / 2 ** 20} MiB.`);
}

/** Lets in requests that are signed, recent, and within the limits. It reads a body only after all that. */
export class Gate {
  readonly #options: GateOptions;
  readonly #rate: RateLimit;
  #heldBytes = 0;

  constructor(options: GateOptions) {
    this.#options = options;
    this.#rate = new RateLimit(options.requestsPerSecond, options.requestsPerSecond * BURST_SECONDS);
  }

  async pass<T>(
    incoming: IncomingMessage,
    { path, call }: { path: string; call: string },
    serve: (requester: Requester, body: Uint8Array) => Promise<T>,
  ): Promise<T> {
    const { headers, method = "", socket } = incoming;
    const size = Number(headers["content-length"] ?? fail("INVALID_INPUT", "A request must state its Content-Length."));
    requireSize(call, size);
    const { device, time, bodyHash } =
      verifyRequest(headers.authorization ?? "", method, path) ??
      fail("UNAUTHORIZED", "The request is not signed by its device.");
    this.#requireRecent(time);
    if (!this.#rate.allows(device)) fail("RATE_LIMITED", "This device sends too many requests. Try again shortly.");
    this.#rate.spend(device);
    const token = headers[SIGNUP_HEADER] as string | undefined;
    const requester = { device, signedUp: this.#options.signup.accepts(token, socket.remoteAddress ?? "") };

    return this.withRoom(requester, call, size, async () => {
      const body = await readBody(incoming, size);
      if (!body || hashBytes(body) !== bodyHash)
        fail("UNAUTHORIZED", "The request's body is not the one that was signed.");
      return serve(requester, body);
    });
  }

  /** Runs `work`, which holds a request of `size` bytes in memory, if the limits allow that. */
  async withRoom<T>(requester: Requester, call: string, size: number, work: () => Promise<T>): Promise<T> {
    requireSize(call, size);
    const held = size > SMALL_BODY_BYTES ? size : 0;
    if (held) await requireKnown(this.#options.database, requester);
    if (this.#heldBytes + held > MOST_HELD_BYTES) fail("RATE_LIMITED", "The relay is busy. Try again shortly.");
    this.#heldBytes += held;
    try {
      return await work();
    } finally {
      this.#heldBytes -= held;
    }
  }

  #requireRecent(time: number): void {
    const skew = time - this.#options.now() / 1000;
    if (Math.abs(skew) <= MOST_SKEW_SECONDS) return;
    const difference = `${roughDuration(Math.abs(skew))} ${skew > 0 ? "ahead of" : "behind"}`;
    fail("UNAUTHORIZED", `This computer's clock is ${difference} the relay's. Correct whichever is wrong.`);
  }
}
