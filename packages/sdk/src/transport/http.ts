import { type Signer, splitFields } from "@openmates/crypto";
import {
  blobStreams,
  type Call,
  callPath,
  decodeFailure,
  decodeMessage,
  decodePage,
  decodeRowPage,
  encodeEntry,
  encodeMessage,
  fail,
  heldSchema,
  homeSchema,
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
import { exchange, type Post, unreachable } from "./exchange.ts";

/** How long a relay may take to answer. Everyday commands fall back on the replica, so theirs is short. */
const WAIT_MS: Record<Call, number> = {
  pull: 2000,
  push: 2500,
  "put-slot": 5000,
  "read-slot": 2000,
  mail: 2000,
  home: 10_000,
  wait: 35_000,
  hooks: 30_000,
  extend: 120_000,
  rows: 10_000,
  "put-piece": 10_000,
  "get-piece": 10_000,
};
const RATE_LIMIT_WAIT_MS = 10_000;
export const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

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

function failureIn(url: URL, status: number, bytes: Uint8Array): OpenMatesError {
  try {
    const { code, message, next } = decodeFailure(bytes);
    return status >= 500 ? unreachable(url, message) : new OpenMatesError(code, message, { next });
  } catch {
    const advice = status >= 500 ? "It may be down behind its proxy." : "Check that this is a relay's address.";
    return unreachable(url, `the answer was another server's page, with HTTP status ${status}. ${advice}`);
  }
}

/** The `Transport` for any platform that can post a request. */
export function httpTransport(address: RelayAddress, signer: Signer, post: Post, close = (): void => {}): Transport {
  const base = relayBase(address);
  const token = address.token?.trim();

  async function call(
    project: string,
    name: Call,
    body: Uint8Array,
    { signsUp = false, signal }: { signsUp?: boolean; signal?: AbortSignal } = {},
  ): Promise<Uint8Array> {
    const most = mostRequestBytes(name);
    if (body.length > most) fail("LIMIT_EXCEEDED", `A request can be at most ${most / 2 ** 20} MiB.`);
    const path = callPath(project, name);
    const url = new URL(base + path);
    const giveUp = steadyNow() + RATE_LIMIT_WAIT_MS;
    for (;;) {
      const headers = {
        "content-type": WIRE_TYPE,
        authorization: signRequest(signer, "POST", path, Math.floor(Date.now() / 1000), body),
        ...(signsUp && token && { [SIGNUP_HEADER]: encodeURIComponent(token) }),
      };
      const { status, type, bytes } = await exchange(post, { url, headers, body }, WAIT_MS[name], signal);
      if (status === 200 && type === WIRE_TYPE) return bytes;
      const failure = failureIn(url, status, bytes);
      if (failure.code !== "RATE_LIMITED" || steadyNow() > giveUp) throw failure;
      await pause(100 + Math.random() * 400);
    }
  }

  const askHome = async () =>
    decoded((bytes) => decodeMessage(bytes, homeSchema())[0], await call(NO_HASH, "home", encodeMessage({})));

  return {
    embedded: false,
    pull: async (project, after) => decoded(decodePage, await call(project, "pull", encodeMessage({ after }))),
    async push(project, { commit, signature, parts }, after) {
      const body = encodeMessage({ after }, [commit, signature, ...parts]);
      return decoded(decodePage, await call(project, "push", body, { signsUp: projectId(commit) === project }));
    },
    async extend(project, entries, last) {
      await call(project, "extend", encodeMessage({ last }, entries.map(encodeEntry)), { signsUp: true });
    },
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
    home: async () => (await askHome()).log,
    rulesVersion: async () => (await askHome()).rules ?? 1,
    ...blobStreams({
      putPiece: async (project, piece, bytes) => void (await call(project, "put-piece", encodeMessage(piece, [bytes]))),
      getPiece: (project, piece) => call(project, "get-piece", encodeMessage(piece)),
    }),
    close: async () => close(),
  };
}
