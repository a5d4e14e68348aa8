import { concat, deriveKey, fromHex, hashFields, type Key, toHex, utf8 } from "@openmates/crypto";
import {
  type Advice,
  type DeviceProof,
  fail,
  type Head,
  type Mailbox,
  provenDevice,
  suggest,
  type Transport,
} from "@openmates/protocol";
import { base32crockford, base64urlnopad } from "@scure/base";
import { type CodeForm, type CodeKind, type ParsedCode, PREFIX_LENGTH, PREFIXES, parseCode } from "./kinds.ts";

/** What one device hands another, outside the relay, so that it can find a log and know it for the right one. */
export interface Code {
  kind: CodeKind;
  /** 16 random bytes, in hex. The relay never learns them. */
  secret: string;
  log: string;
  head: Head;
  url: string;
  /** Only in a pairing code: the first device of the account. */
  first?: string;
  /** Only in a link's code. It shares the plain code's mailbox, so the first answer to either spends both. */
  ticket?: string;
}

export const SECRET_BYTES = 16;
const CHECK_BYTES = 4;

const KINDS: Record<CodeKind, { noun: string; use?: Advice }> = {
  invitation: { noun: "an invitation", use: suggest("To use it", "projects.join", { code: null }) },
  pairing: { noun: "a pairing code", use: suggest("To use it", "login", { code: null }) },
  token: { noun: "a token" },
};

function prefixOf({ kind, browser }: CodeForm): string {
  return Object.entries(PREFIXES).find(([, form]) => form.kind === kind && form.browser === browser)?.[0] as string;
}

function checkBytes({ kind, browser }: CodeForm, body: Uint8Array): Uint8Array {
  return fromHex(hashFields("code check", browser ? `${kind} link` : kind, body)).subarray(0, CHECK_BYTES);
}

export function encodeCode({ kind, secret, log, head, first = "", ticket = "", url }: Code): string {
  const form = { kind, browser: !!ticket };
  const seq = head.seq.toString(16).padStart(8, "0");
  const body = concat([fromHex(secret + log + seq + head.hash + first + ticket), utf8(url)]);
  return prefixOf(form) + base64urlnopad.encode(concat([body, checkBytes(form, body)]));
}

function checkedBody(parsed: ParsedCode): Uint8Array | undefined {
  try {
    const bytes = base64urlnopad.decode(parsed.code.slice(PREFIX_LENGTH));
    const body = bytes.subarray(0, -CHECK_BYTES);
    return toHex(checkBytes(parsed, body)) === toHex(bytes.subarray(-CHECK_BYTES)) ? body : undefined;
  } catch {
    return undefined;
  }
}

/** Takes whatever `parseCode` does. */
export function decodeCode(kind: CodeKind, typed: string): Code {
  const { noun } = KINDS[kind];
  const parsed =
    parseCode(typed) ??
    fail("INVALID_INPUT", `That is not ${noun}, which starts with ${prefixOf({ kind, browser: false })}`);
  if (parsed.kind !== kind) {
    const other = KINDS[parsed.kind];
    const hint = parsed.kind === "token" ? " Set it as OPENMATES_TOKEN." : "";
    fail("INVALID_INPUT", `That is ${other.noun}, not ${noun}.${hint}`, other.use);
  }
  const damaged = (): never =>
    fail("INVALID_INPUT", `That is ${noun}, but it is cut short or mistyped. Copy all of it again.`);
  const body = checkedBody(parsed) ?? damaged();
  let offset = 0;
  const next = (length: number): string => {
    offset += length;
    return toHex(body.subarray(offset - length, offset));
  };
  const code = {
    kind,
    secret: next(SECRET_BYTES),
    log: next(32),
    head: { seq: Number.parseInt(next(4), 16), hash: next(32) },
    first: kind === "pairing" ? next(32) : undefined,
    ...(parsed.browser && { ticket: next(32) }),
    url: new TextDecoder().decode(body.subarray(offset)),
  };
  // Anyone can work out the check. A URL is printable ASCII, and comes last, so with one the rest is whole too.
  return /^[!-~]+$/.test(code.url) ? code : damaged();
}

export type Secret = Pick<Code, "secret" | "log" | "ticket">;

export function codeKey({ secret, log }: Secret, label: string, ...fields: string[]): Key {
  return deriveKey(fromHex(secret), label, log, ...fields);
}

/** Names the code's mailbox to the relay. */
export function ticketOf(code: Secret): string {
  return code.ticket ?? toHex(codeKey(code, "code ticket"));
}

type Action = { action: "open"; seconds: number } | { action: "answer"; answer: string } | { action: "read" | "close" };

/** Calls a code's mailbox. */
export function callMail(transport: Transport, code: Secret, action: Action): Promise<Mailbox> {
  return transport.mail(code.log, { ...action, ticket: ticketOf(code) });
}

/** Stands in the change that admits `device`, and shows the newcomer that the code's maker did so. */
export function receiptFor(code: Secret, device: string): string {
  return toHex(codeKey(code, "code receipt", device));
}

/** What a newcomer reads out to the inviter. It has 60 bits, since one who holds the code can try keys for a match. */
export function confirmationFor(code: Secret, proof: DeviceProof): string {
  const text = base32crockford.encode(codeKey(code, "code confirmation", proof.first, provenDevice(proof)));
  return [0, 4, 8].map((start) => text.slice(start, start + 4)).join("-");
}

/** Takes a confirmation code as people type one that they heard: in any case, and with look-alikes for 0 and 1. */
export function sameConfirmation(typed: string, expected: string): boolean {
  const plain = (text: string): string =>
    text
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[^A-Z\d]/g, "")
      .replaceAll("O", "0")
      .replace(/[IL]/g, "1");
  return plain(typed) === plain(expected);
}

export function tokenSeed(code: Secret): Key {
  return codeKey(code, "token seed");
}

/** The seed of the device that a token is. */
export function seedOfToken(token: string): Key {
  return tokenSeed(decodeCode("token", token));
}
