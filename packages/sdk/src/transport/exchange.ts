import { concat } from "@openmates/crypto";
import { fail, LIMITS, OpenMatesError } from "@openmates/protocol";
import { steadyNow } from "#clock";

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: Uint8Array;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  type: string;
  body: AsyncIterable<Uint8Array>;
}

/** Posts one request and follows no redirect. Aborting must end the reply's body too. */
export type Post = (request: HttpRequest) => Promise<HttpReply>;

/** A link slower than this counts as down, which also bounds a relay that trickles its reply. */
const SLOWEST_BYTES_PER_MS = 32;
/** However fast a reply began, it may not fall silent for longer. */
const LONGEST_SILENCE_MS = 10_000;
/** A busy process runs its timers before it looks at its sockets, so it gets one more look. */
const LAST_LOOK_MS = 50;

export function unreachable(url: URL, reason: string, cause?: unknown): OpenMatesError {
  return new OpenMatesError("RELAY_UNREACHABLE", `Cannot reach the relay at ${url.origin}: ${reason}`, { cause });
}

/** One request and its whole reply, bounded in time and size. */
export async function exchange(
  post: Post,
  request: Omit<HttpRequest, "signal">,
  waitMs: number,
  signal?: AbortSignal,
): Promise<{ status: number; type: string; bytes: Uint8Array }> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let deadline = steadyNow() + waitMs + request.body.length / SLOWEST_BYTES_PER_MS;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const abortAtDeadline = (): void => {
    const lastLook = (): void => {
      timer = setTimeout(() => (steadyNow() < deadline ? abortAtDeadline() : abort()), LAST_LOOK_MS);
    };
    timer = setTimeout(lastLook, Math.min(Math.max(0, deadline - steadyNow()), LONGEST_SILENCE_MS));
  };
  abortAtDeadline();
  signal?.addEventListener("abort", abort);
  try {
    const { status, type, body } = await post({ ...request, signal: controller.signal });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > LIMITS.replyBytes) fail("INTEGRITY_ERROR", "The relay's reply is larger than any honest one.");
      chunks.push(chunk);
      deadline = Math.min(deadline + chunk.length / SLOWEST_BYTES_PER_MS, steadyNow() + LONGEST_SILENCE_MS);
    }
    return { status, type, bytes: concat(chunks) };
  } catch (error) {
    const timedOut = controller.signal.aborted;
    abort();
    signal?.throwIfAborted();
    if (error instanceof OpenMatesError) throw error;
    const { message, code } = error as { message: string; code?: string };
    throw unreachable(request.url, timedOut ? "it did not answer in time." : `${message || code}.`, error);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
