import { type Signer, splitFields } from "@openmates/crypto";
import {
  blobStreams,
  type Call,
  type CallWait,
  callPath,
  decodeMessage,
  decodePage,
  decodeRowPage,
  type Entry,
  encodeEntry,
  encodeMessage,
  fail,
  heldSchema,
  homeSchema,
  LOOPBACK,
  lazy,
  mailboxSchema,
  mostRequestBytes,
  NO_HASH,
  OpenMatesError,
  projectId,
  retryWith,
  SIGNUP_HEADER,
  signRequest,
  type Transport,
  WIRE_TYPE,
} from "@openmates/protocol";
import { steadyNow } from "#clock";
import { pause } from "../util/pause.ts";
import type { RelayAddress } from "./address.ts";
import { exchange, type Post } from "./exchange.ts";
import type { Ask } from "./fragments.ts";
import { isLinkError, LEAST_FRAGMENT_BYTES, tooSlow } from "./link-error.ts";
import { failureIn } from "./replies.ts";

/** How long a relay may stay silent: for a caller that can fall back on the replica, and for one that needs it. */
const WAIT_MS = { brief: 2000, full: 30_000 };
/** The calls that a relay holds on purpose, and for how long. */
const HELD_MS: Partial<Record<Call, number>> = { wait: 25_000, hooks: 20_000 };
/** The calls that get more or less than one full wait. An upload is checked whole, and slots are only for display. */
const WAITS: Partial<Record<Call, number>> = { extend: 4, "put-slot": 0.5, "read-slot": 0.5 };

/** The relay's address with no final slash. Throws unless it is safe to send requests to. */
export function relayBase({ url, insecure }: RelayAddress): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password || parsed.search) {
    fail("INVALID_INPUT", "A relay's address looks like https://relay.example.com, with no password or query.");
  }
  if (parsed.protocol === "http:" && !LOOPBACK.test(parsed.hostname) && !insecure) {
    const message = `${parsed.origin} is plain HTTP, which shows the network who does what and when. Use https://.`;
    fail("INVALID_INPUT", message, retryWith("Or, on a network that you trust", { insecure: true }));
  }
  return parsed.origin + parsed.pathname.replace(/\/+$/, "");
}

function decoded<T>(decode: (bytes: Uint8Array) => T, bytes: Uint8Array): T {
  try {
    return decode(bytes);
  } catch (cause) {
    throw new OpenMatesError("INTEGRITY_ERROR", "The relay's reply is malformed.", { cause });
  }
}

/** How a transport waits. */
export interface HttpOptions {
  waitMs?: Partial<typeof WAIT_MS>;
  /** Hears of a request that takes long. `total` is 0 if `done` counts seconds. */
  onSlow?(label: string, done: number, total: number): void;
  onClose?(): void;
}

/** The `Transport` for any platform that can post a request. */
export function httpTransport(address: RelayAddress, signer: Signer, post: Post, options: HttpOptions = {}): Transport {
  const base = relayBase(address);
  const { origin } = new URL(base);
  const token = address.token?.trim();
  const { brief: briefMs = WAIT_MS.brief, full: fullMs = WAIT_MS.full } = options.waitMs ?? {};
  const fragments = lazy(async () => new (await import("./fragments.ts")).FragmentSender(origin));
  const running = new Set<() => void>();
  let isClosed = false;

  async function call(
    project: string,
    name: Call,
    body: Uint8Array,
    { signsUp = false, brief = false, signal }: CallWait & { signsUp?: boolean } = {},
  ): Promise<Uint8Array> {
    const most = mostRequestBytes(name);
    if (body.length > most) fail("LIMIT_EXCEEDED", `A request can be at most ${most / 2 ** 20} MiB.`);
    const began = steadyNow();
    const waitMs = brief ? briefMs : fullMs * (WAITS[name] ?? 1) + (HELD_MS[name] ?? 0);
    let sent = 0;
    const onWait = (): void => {
      const waited = steadyNow() - began;
      // A brief wait that is about to run out has no progress to show.
      if (name in HELD_MS || waited < (brief ? 1.5 : 1) * briefMs) return;
      if (sent > 0) options.onSlow?.(`Sending to ${origin}`, sent, body.length);
      else options.onSlow?.(`Waiting for ${origin} (seconds)`, Math.round(waited / 1000), 0);
    };
    const ending = new AbortController();
    const end = (): void =>
      ending.abort(signal?.reason ?? new OpenMatesError("RELAY_UNREACHABLE", "The client was closed."));

    const ask: Ask = async (asked, bytes) => {
      const path = callPath(project, asked);
      const url = new URL(base + path);
      const giveUp = steadyNow() + waitMs;
      for (;;) {
        const headers = {
          "content-type": WIRE_TYPE,
          authorization: signRequest(signer, "POST", path, Math.floor(Date.now() / 1000), bytes),
          ...(signsUp && token && { [SIGNUP_HEADER]: encodeURIComponent(token) }),
        };
        const reply = await exchange(post, { url, headers, body: bytes }, { waitMs, brief, onWait }, ending.signal);
        if (reply.status === 200 && reply.type === WIRE_TYPE) return reply.bytes;
        const failure = failureIn(url, reply);
        const pauseMs = (Number(reply.retryAfter) * 1000 || 100) + Math.random() * 400;
        if (failure.code !== "RATE_LIMITED") throw failure;
        if (steadyNow() + pauseMs > giveUp) throw brief ? tooSlow(origin, failure.message) : failure;
        await pause(pauseMs, ending.signal);
        onWait();
      }
    };

    if (isClosed || signal?.aborted) end();
    running.add(end);
    signal?.addEventListener("abort", end);
    try {
      if (body.length <= LEAST_FRAGMENT_BYTES) return await ask(name, body);
      return await (await fragments()).send(ask, name, body, (bytes) => {
        sent = bytes;
        onWait();
      });
    } finally {
      running.delete(end);
      signal?.removeEventListener("abort", end);
    }
  }

  async function extend(project: string, entries: Entry[], last: boolean): Promise<void> {
    try {
      await call(project, "extend", encodeMessage({ last }, entries.map(encodeEntry)), { signsUp: true });
    } catch (error) {
      // A relay that takes no fragments can still take fewer entries.
      if (!isLinkError(error, "too-large") || entries.length < 2) throw error;
      await extend(project, entries.slice(0, entries.length >> 1), false);
      await extend(project, entries.slice(entries.length >> 1), last);
    }
  }

  const askHome = async () =>
    decoded((bytes) => decodeMessage(bytes, homeSchema())[0], await call(NO_HASH, "home", encodeMessage({})));

  return {
    embedded: false,
    pull: async (project, after, { heads, ...wait } = {}) =>
      decoded(decodePage, await call(project, "pull", encodeMessage({ after, heads }), wait)),
    async push(project, { commit, signature, parts }, after, { wakes, ...wait } = {}) {
      const body = encodeMessage({ after, wakes }, [commit, signature, ...parts]);
      return decoded(
        decodePage,
        await call(project, "push", body, { ...wait, signsUp: projectId(commit) === project }),
      );
    },
    extend,
    rows: async (project, afterKey) => decoded(decodeRowPage, await call(project, "rows", encodeMessage({ afterKey }))),
    wait: async (project, after, signal) =>
      decoded(decodePage, await call(project, "wait", encodeMessage({ after }), { signal })),
    putSlot: async (project, slot, bytes) => void (await call(project, "put-slot", encodeMessage({ slot }, [bytes]))),
    readSlot: async (project, slot) =>
      decoded(splitFields, await call(project, "read-slot", encodeMessage({ slot }))).slice(1),
    mail: async (project, request) =>
      decoded((bytes) => decodeMessage(bytes, mailboxSchema())[0], await call(project, "mail", encodeMessage(request))),
    async hooks(project, request, signal) {
      const reply = await call(project, "hooks", encodeMessage(request), { signal });
      const [{ held }, sealed] = decoded((bytes) => decodeMessage(bytes, heldSchema()), reply);
      return held.map((delivery, index) => ({ ...delivery, sealed: sealed[index] ?? new Uint8Array() }));
    },
    webPush: async (project, request, wait) => void (await call(project, "web-push", encodeMessage(request), wait)),
    home: async () => (await askHome()).log,
    rulesVersion: async () => (await askHome()).rules ?? 1,
    ...blobStreams({
      putPiece: async (project, piece, bytes) => void (await call(project, "put-piece", encodeMessage(piece, [bytes]))),
      getPiece: (project, piece) => call(project, "get-piece", encodeMessage(piece)),
    }),
    async close() {
      isClosed = true;
      for (const end of running) end();
      options.onClose?.();
    },
  };
}
