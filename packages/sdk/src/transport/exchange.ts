import { concat } from "@openmates/crypto";
import { fail, LIMITS, OpenMatesError } from "@openmates/protocol";
import { steadyNow } from "#clock";
import { LinkError, tooSlow } from "./link-error.ts";

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: Uint8Array;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  type: string;
  /** The headers `Location` and `Retry-After`. */
  location?: string | null;
  retryAfter?: string | null;
  body: AsyncIterable<Uint8Array>;
}

/** Posts one request and follows no redirect. Aborting must end the reply's body too. */
export type Post = (request: HttpRequest) => Promise<HttpReply>;

export type WholeReply = Omit<HttpReply, "body"> & { bytes: Uint8Array };

/** How long one request may take. */
export interface Patience {
  waitMs: number;
  /** The caller has something to fall back on, and would sooner do that than wait for a thin link. */
  brief: boolean;
  /** Hears again and again that the reply is still awaited. */
  onWait?(): void;
}

/** Bytes that move at least this fast earn their time, which also bounds a relay that trickles its reply. */
const BYTES_PER_MS = { brief: 500, full: 1 };
const LOOK_MS = 250;
const LATE_MS = 50;

/** One request and its whole reply, bounded in time and size. */
export async function exchange(
  post: Post,
  request: Omit<HttpRequest, "signal">,
  { waitMs, brief, onWait }: Patience,
  signal?: AbortSignal,
): Promise<WholeReply> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const bytesPerMs = BYTES_PER_MS[brief ? "brief" : "full"];
  let deadline = steadyNow() + waitMs + request.body.length / bytesPerMs;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const keepLooking = (): void => {
    const sleepMs = Math.min(Math.max(0, deadline - steadyNow()), LOOK_MS);
    const due = steadyNow() + sleepMs;
    timer = setTimeout(() => {
      // Time for which this process was busy or asleep is not the relay's.
      const late = steadyNow() - due;
      if (late > LATE_MS) deadline += late;
      else if (steadyNow() >= deadline) return abort();
      keepLooking();
      onWait?.();
    }, sleepMs);
  };
  keepLooking();
  signal?.addEventListener("abort", abort);
  try {
    const { body, ...reply } = await post({ ...request, signal: controller.signal });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > LIMITS.replyBytes) fail("INTEGRITY_ERROR", "The relay's reply is larger than any honest one.");
      chunks.push(chunk);
      // However fast a reply began, it may not fall silent for longer than it may take to begin.
      deadline = Math.min(deadline + chunk.length / bytesPerMs, steadyNow() + waitMs);
    }
    return { ...reply, bytes: concat(chunks) };
  } catch (error) {
    const timedOut = controller.signal.aborted;
    abort();
    signal?.throwIfAborted();
    if (error instanceof OpenMatesError) throw error;
    const { origin } = request.url;
    if (timedOut && brief) throw tooSlow(origin);
    const { message, code } = error as { message: string; code?: string };
    const reason = timedOut ? "it did not answer in time" : message || code;
    throw new LinkError(timedOut ? "silent" : "cut", `Cannot reach the relay at ${origin}: ${reason}.`, {
      cause: error,
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
