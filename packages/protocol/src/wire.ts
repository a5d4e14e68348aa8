import {
  decodeJson,
  encodeJson,
  fromHex,
  fromUtf8,
  hashBytes,
  joinFields,
  type Signer,
  splitFields,
  toHex,
  verify,
} from "@openmates/crypto";
import * as z from "zod/mini";
import { headSchema } from "./changes.ts";
import { decodeEntry, encodeEntry } from "./entry.ts";
import { type ErrorCode, type ErrorData, type Failure, suggest } from "./errors.ts";
import { MOST_HEADS, signedHeadSchema } from "./heads.ts";
import { decodeForeignJson } from "./json.ts";
import { lazy } from "./lazy.ts";
import { LIMITS } from "./limits.ts";
import type { PushReply, RowPage } from "./transport.ts";

export const WIRE_TYPE = "application/vnd.openmates.v1";
export const SIGNUP_HEADER = "openmates-signup-token";

export type Call =
  | "mail"
  | "hooks"
  | "home"
  | "web-push"
  | "pull"
  | "push"
  | "wait"
  | "extend"
  | "rows"
  | "put-fragment"
  | "join-fragments"
  | "put-piece"
  | "get-piece"
  | "put-slot"
  | "read-slot";

/** The project stands in the path, so that a load balancer can shard by it. */
export function callPath(project: string, call: Call): string {
  return `/v1/logs/${project}/${call}`;
}

/** `extend` takes a whole page, as another relay gave it. */
export function mostRequestBytes(call: string): number {
  return call === "extend" ? LIMITS.replyBytes : LIMITS.requestBytes;
}

/** Every request and reply is a list of fields: one of JSON, then any number of bytes. */
export function encodeMessage(header: object, payloads: Uint8Array[] = []): Uint8Array {
  return joinFields([encodeJson(header), ...payloads]);
}

/** Like every decoder here, it throws on malformed bytes and checks only their shape. */
export function decodeMessage<Header>(bytes: Uint8Array, schema: z.ZodMiniType<Header>): [Header, Uint8Array[]] {
  const [header, ...payloads] = splitFields(bytes);
  if (!header || header.length > 65_536) throw new RangeError("Malformed message");
  return [schema.parse(decodeJson(header)), payloads];
}

export interface Credentials {
  device: string;
  /** The device's clock, in Unix seconds. */
  time: number;
  bodyHash: string;
}

const AUTHORIZATION = /^OpenMates ([0-9a-f]{64})\.(\d{1,12})\.([0-9a-f]{64})\.([0-9a-f]{128})$/;

/** The `Authorization` header. It carries the body's hash, so that a relay can turn a stranger away unread. */
export function signRequest(signer: Signer, method: string, path: string, time: number, body: Uint8Array): string {
  const bodyHash = hashBytes(body);
  const signature = toHex(signer.sign("request", method, path, time, bodyHash));
  return `OpenMates ${signer.publicKey}.${time}.${bodyHash}.${signature}`;
}

/** Null unless the signature is good. The caller checks the time and the body. */
export function verifyRequest(authorization: string, method: string, path: string): Credentials | null {
  const [, device, time, bodyHash, signature] = AUTHORIZATION.exec(authorization) ?? [];
  if (!device || !time || !bodyHash || !signature) return null;
  const signed = verify(device, fromHex(signature), "request", method, path, time, bodyHash);
  return signed ? { device, time: Number(time), bodyHash } : null;
}

const LONGEST_MESSAGE = 500;
const failureSchema = lazy(() =>
  z.object({ code: z.string().check(z.regex(/^[A-Z_]{1,40}$/)), message: z.string(), field: z.optional(z.string()) }),
);
const pageSchema = lazy(() =>
  z.object({ head: headSchema(), refusal: z.optional(failureSchema()), heads: z.optional(z.literal(true)) }),
);
const headsSchema = lazy(() => z.array(signedHeadSchema()).check(z.maxLength(MOST_HEADS)));

/** A relay's words end up on a terminal, so they are kept to one short, plain line. */
function tamed({ code, message }: { code: string; message: string }): Failure {
  return { code: code as ErrorCode, message: message.slice(0, LONGEST_MESSAGE).replace(/[\p{Cc}\p{Cf}]/gu, " ") };
}

/** The JSON body of a reply that is not a success. A relay is not trusted to give advice, so the step is made here. */
export function decodeFailure(bytes: Uint8Array): ErrorData {
  const failure = failureSchema().parse(decodeForeignJson<{ error: unknown }>(bytes).error);
  const lacksToken = failure.code === "UNAUTHORIZED" && failure.field === "token";
  return { ...tamed(failure), ...(lacksToken && suggest("To give it", "relay.use", { url: null, token: null })) };
}

export function encodePage({ head, refusal, entries, heads }: PushReply, encode = encodeEntry): Uint8Array {
  const fields = entries.map(encode);
  return encodeMessage({ head, refusal, heads: heads && true }, heads ? [encodeJson(heads), ...fields] : fields);
}

/** Bounds the fields of all entries together, or a reply of empty ones would take far more memory than bytes. */
export function decodeEntries(payloads: Uint8Array[]): PushReply["entries"] {
  let parts = 0;
  return payloads.map((payload) => {
    const entry = decodeEntry(payload);
    parts += entry.parts.length;
    if (parts > LIMITS.replyBytes / 64) throw new RangeError("Too many parts");
    return entry;
  });
}

export function decodePage(bytes: Uint8Array): PushReply {
  const [{ head, refusal, heads }, payloads] = decodeMessage(bytes, pageSchema());
  const signed = heads && { heads: headsSchema().parse(decodeForeignJson(payloads.shift() as Uint8Array)) };
  return { head, entries: decodeEntries(payloads), ...signed, ...(refusal && { refusal: tamed(refusal) }) };
}

export function encodeRowPage({ head, rows }: RowPage): Uint8Array {
  return joinFields([encodeJson({ head }), ...rows.flat()]);
}

export function decodeRowPage(bytes: Uint8Array): RowPage {
  const [{ head }, fields] = decodeMessage(bytes, pageSchema());
  const rows: RowPage["rows"] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [key, json] = fields.slice(index, index + 2);
    if (!key || !json) throw new RangeError("A row has no value");
    rows.push([fromUtf8(key), fromUtf8(json)]);
  }
  return { head, rows };
}
