import { randomBytes, toHex } from "@openmates/crypto";
import { type Call, encodeMessage, hasCode } from "@openmates/protocol";
import { steadyNow } from "#clock";
import { isLinkError, LEAST_FRAGMENT_BYTES, LinkError } from "./link-error.ts";

/** With its header, the largest passes nginx's default limit of 1 MiB. The first suits a thin link. */
const FRAGMENT_BYTES = { least: LEAST_FRAGMENT_BYTES, first: 250_000, most: 1_000_000 };
/** A request should end well within a proxy's time limits, and the five minutes for which its signature holds. */
const REQUEST_MS = { quick: 8000, slow: 30_000 };
const PAST_ANY_LOG = 2 ** 31 - 1;

/** Makes one request, and returns the body of its reply. */
export type Ask = (call: Call, body: Uint8Array) => Promise<Uint8Array>;

/** Sends a large request in fragments that the relay joins, and learns what size the way there takes. */
export class FragmentSender {
  readonly #origin: string;
  #size = FRAGMENT_BYTES.first;
  #most = FRAGMENT_BYTES.most;
  /** Whether the relay takes fragments, once it has been asked. Version 0.1.0 does not. */
  #joins: boolean | undefined;

  constructor(origin: string) {
    this.#origin = origin;
  }

  async send(ask: Ask, call: Call, body: Uint8Array, onSent: (bytes: number) => void): Promise<Uint8Array> {
    let upload: string | undefined;
    for (let offset = 0, failures = 0; ; ) {
      const left = body.length - offset;
      if (left > this.#size) this.#joins ??= await this.#takesFragments(ask);
      // The last fragment is never stored, so it is the full one.
      const length = left > this.#size && this.#joins ? Math.min(this.#size, left - this.#size) : left;
      const bytes = body.subarray(offset, offset + length);
      const began = steadyNow();
      try {
        let reply: Uint8Array;
        if (length === body.length) reply = await ask(call, body);
        else {
          upload ??= toHex(randomBytes(16));
          if (length < left) reply = await ask("put-fragment", encodeMessage({ upload, offset }, [bytes]));
          else reply = await ask("join-fragments", encodeMessage({ upload, offset, call }, [bytes]));
        }
        this.#keepPace(length, steadyNow() - began);
        if (length === left) return reply;
        offset += length;
        onSent(offset);
      } catch (error) {
        await this.#shrinkOrThrow(ask, error, length, ++failures);
      }
    }
  }

  #keepPace(length: number, tookMs: number): void {
    if (length < this.#size / 2) return;
    if (tookMs < REQUEST_MS.quick) this.#size = Math.min(this.#size * 4, this.#most);
    else if (tookMs > REQUEST_MS.slow) this.#size = Math.max(this.#size >> 1, FRAGMENT_BYTES.least);
  }

  /** Returns if the request is worth making again. Not every proxy says that size is why it refuses one. */
  async #shrinkOrThrow(ask: Ask, error: unknown, length: number, failures: number): Promise<void> {
    if (!isLinkError(error, "too-large", "refused", "cut")) throw error;
    const isCertain = error.fault === "too-large";
    if (length > FRAGMENT_BYTES.least) {
      this.#joins = await this.#takesFragments(ask);
      if (this.#joins) {
        this.#size = Math.max(length >> 1, FRAGMENT_BYTES.least);
        if (error.fault !== "cut") this.#most = this.#size;
        return;
      }
    }
    if (!isCertain && length <= FRAGMENT_BYTES.most) throw error;
    // One cut may be chance. Two, with a small request answered after each, are not.
    if (!isCertain && failures < 2) return;
    const size = `${Math.ceil(length / 1000)} kB`;
    const cause = `A proxy in front of the relay at ${this.#origin} ${isCertain ? "refuses" : "seems to refuse"}`;
    const upgrade = this.#joins === false ? "upgrade the relay, so that it takes large requests in pieces, or " : "";
    const remedy = `Whoever runs it must ${upgrade}raise the proxy's limit (in nginx, client_max_body_size 25m).`;
    throw new LinkError("too-large", `${cause} a request of ${size}${isCertain ? " (HTTP 413)" : ""}. ${remedy}`);
  }

  /** Throws if not even a small request gets through. */
  async #takesFragments(ask: Ask): Promise<boolean> {
    try {
      await ask("put-fragment", encodeMessage({ upload: "0".repeat(32), offset: 0 }));
      return true;
    } catch (error) {
      if (!isLinkError(error, "page", "refused", "cut")) throw error;
    }
    await ask("pull", encodeMessage({ after: PAST_ANY_LOG })).catch((error) => {
      if (!hasCode(error, "PROJECT_NOT_FOUND")) throw error;
    });
    return false;
  }
}
