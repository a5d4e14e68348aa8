import {
  type Call,
  decodeEntries,
  decodeMessage,
  type Entry,
  encodeEntry,
  encodeMessage,
  encodePage,
  encodeRowPage,
  fail,
  field,
  hookRequestSchema,
  MOST_HEADS,
  MOST_WAKES,
  mailRequestSchema,
  type PushReply,
  signedHeadSchema,
  wakeSchema,
  webPushRequestSchema,
} from "@openmates/protocol";
import * as z from "zod/mini";
import type { Requester } from "../core/access.ts";
import type { Relay } from "../core/relay.ts";

export interface CallRequest {
  requester: Requester;
  project: string;
  body: Uint8Array;
  /** Aborted when the caller hangs up. */
  signal(): AbortSignal;
  /** Runs `work` if the requester may send a request of that size for that call, and there is memory for it. */
  withRoom<T>(call: string, size: number, work: () => Promise<T>): Promise<T>;
}

const text = z.string().check(z.regex(/^[ -~]{0,300}$/));
const afterSchema = z.object({ after: field.count() });
const headsSchema = z.object({ own: signedHeadSchema(), most: field.count().check(z.lte(MOST_HEADS)) });
const pullSchema = z.extend(afterSchema, { heads: z.optional(headsSchema) });
const pushSchema = z.extend(afterSchema, { wakes: z.optional(z.array(wakeSchema()).check(z.maxLength(MOST_WAKES))) });
const lastSchema = z.object({ last: z.boolean() });
const afterKeySchema = z.object({ afterKey: text });
const pieceFields = { subject: text, item: text, index: field.count() };
const uploadSchema = z.object({ ...pieceFields, upload: field.intent(), last: z.boolean() });
const storedSchema = z.object({ ...pieceFields, hash: field.hash() });
const fragmentSchema = z.object({ upload: field.intent(), offset: field.count() });
const lastFragmentSchema = z.extend(fragmentSchema, { call: text });
const slotSchema = z.object({ slot: text });
const NOTHING = new Uint8Array();

function malformed(): never {
  return fail("INVALID_INPUT", "The request is malformed.");
}

function wellFormed<T>(decode: () => T): T {
  try {
    return decode();
  } catch {
    return malformed();
  }
}

function parse<Header>(body: Uint8Array, schema: z.ZodMiniType<Header>): [Header, Uint8Array[]] {
  return wellFormed(() => decodeMessage(body, schema));
}

/** A project's watchers and writers are mostly sent the very same entries. */
const encoded = new WeakMap<Entry, Uint8Array>();

function pageReply(page: PushReply): Uint8Array {
  return encodePage(page, (entry) => {
    if (!encoded.has(entry)) encoded.set(entry, encodeEntry(entry));
    return encoded.get(entry) as Uint8Array;
  });
}

/** Each call of the API, from the bytes of its request to those of its reply. */
export const CALLS: Record<Call, (relay: Relay, request: CallRequest) => Promise<Uint8Array>> = {
  async pull(relay, { requester, project, body }) {
    const [{ after, heads }] = parse(body, pullSchema);
    return pageReply(await relay.pull(requester, project, after, { heads }));
  },
  async push(relay, { requester, project, body }) {
    const [{ after, wakes }, [commit, signature, ...parts]] = parse(body, pushSchema);
    if (!commit || !signature) malformed();
    return pageReply(await relay.push(requester, project, { commit, signature, parts }, after, wakes));
  },
  async wait(relay, { requester, project, body, signal }) {
    const [{ after }] = parse(body, afterSchema);
    return pageReply(await relay.wait(requester, project, after, signal()));
  },
  async extend(relay, { requester, project, body }) {
    const [{ last }, payloads] = parse(body, lastSchema);
    const entries = wellFormed(() => decodeEntries(payloads));
    await relay.extend(requester, project, entries, last);
    return NOTHING;
  },
  async rows(relay, { requester, project, body }) {
    const [{ afterKey }] = parse(body, afterKeySchema);
    return encodeRowPage(await relay.rows(requester, project, afterKey));
  },
  async "put-slot"(relay, { requester, project, body }) {
    const [{ slot }, [bytes]] = parse(body, slotSchema);
    await relay.putSlot(requester, project, slot, bytes ?? malformed());
    return NOTHING;
  },
  async "read-slot"(relay, { requester, project, body }) {
    return encodeMessage({}, await relay.readSlot(requester, project, parse(body, slotSchema)[0].slot));
  },
  async mail(relay, { requester, project, body }) {
    return encodeMessage(await relay.mail(requester, project, parse(body, mailRequestSchema())[0]));
  },
  async hooks(relay, { requester, project, body, signal }) {
    const held = await (await relay.hooks()).serve(requester, project, parse(body, hookRequestSchema())[0], signal());
    return encodeMessage(
      { held: held.map(({ id, hook }) => ({ id, hook })) },
      held.map(({ sealed }) => sealed),
    );
  },
  async "web-push"(relay, { requester, project, body }) {
    await relay.webPush(requester, project, parse(body, webPushRequestSchema())[0]);
    return NOTHING;
  },
  home: async (relay, { requester }) => encodeMessage({ log: await relay.home(requester), rules: relay.rulesVersion }),
  async "put-fragment"(relay, { requester, body }) {
    const [fragment, [bytes]] = parse(body, fragmentSchema);
    // With no bytes, it only asks whether this call is known.
    if (bytes) await relay.putFragment(requester, fragment, bytes);
    return NOTHING;
  },
  async "join-fragments"(relay, request) {
    const [{ call, ...fragment }, [last]] = parse(request.body, lastFragmentSchema);
    if (!last || !Object.hasOwn(CALLS, call) || /fragment|^(wait|hooks)$/.test(call)) malformed();
    return request.withRoom(call, fragment.offset + last.length, async () =>
      CALLS[call as Call](relay, { ...request, body: await relay.joinFragments(request.requester, fragment, last) }),
    );
  },
  async "put-piece"(relay, { requester, project, body }) {
    const [piece, [bytes]] = parse(body, uploadSchema);
    await relay.putPiece(requester, project, piece, bytes ?? malformed());
    return NOTHING;
  },
  async "get-piece"(relay, { requester, project, body }) {
    return relay.getPiece(requester, project, parse(body, storedSchema)[0]);
  },
};
