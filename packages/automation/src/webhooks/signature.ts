import { timestampOf } from "@openmates/protocol/deliveries";
import { concat, type Delivery, hashBytes, type Key, MOST_SKEW_SECONDS, toHex, utf8 } from "@openmates/sdk";
import { fromBase64, toBase64 } from "../records/base64.ts";

type Header = keyof Delivery["headers"];

/** What a sender signs with. */
export interface SigningSecret {
  text: string;
  /** The sender issued it. */
  isSenders: boolean;
}

const HMAC_SHA_256 = { name: "HMAC", hash: "SHA-256" };

/** Senders that sign the body alone, and how each writes the signature. */
const BODY_SIGNATURES: Partial<Record<Header, (mac: Uint8Array) => string>> = {
  "x-hub-signature-256": (mac) => `sha256=${toHex(mac)}`,
  "x-hub-signature": (mac) => `sha256=${toHex(mac)}`,
  "linear-signature": toHex,
  "sentry-hook-signature": toHex,
  "x-pagerduty-signature": (mac) => `v1=${toHex(mac)}`,
  "circleci-signature": (mac) => `v1=${toHex(mac)}`,
  "x-shopify-hmac-sha256": toBase64,
};

/** How the bytes that Stripe and Slack sign begin. */
const TIME_PREFIX = /^(\d{10}\.|v0:\d{10}:)/;

export const secretText = (key: Key): string => `whsec_${toBase64(key)}`;

async function hmac(key: Uint8Array, ...parts: Uint8Array[]): Promise<Uint8Array> {
  const imported = await crypto.subtle.importKey("raw", Uint8Array.from(key), HMAC_SHA_256, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", imported, new Uint8Array(concat(parts))));
}

/**
 * A header has several signatures while its sender changes secrets. This compares hashes, so the time that it takes
 * tells nothing of the expected one.
 */
function holds(header: string | undefined, expected: string, separator: string): boolean {
  const hash = hashBytes(utf8(expected));
  return !!header?.split(separator).some((given) => hashBytes(utf8(given.trim())) === hash);
}

/** Standard Webhooks signs with the bytes that the secret spells in base64. */
function standardKey(text: string): Uint8Array | undefined {
  try {
    const key = fromBase64(text.replace(/^whsec_/, ""));
    return key.length > 0 ? key : undefined;
  } catch {
    return undefined;
  }
}

/**
 * What names a delivery, if it is well signed. That comes only from signed bytes, so nobody can make a replay look new.
 * Most senders sign no id, which leaves the body.
 */
export async function verifiedName(secret: SigningSecret, delivery: Delivery): Promise<string | undefined> {
  const { headers, body, receivedAt } = delivery;
  const time = timestampOf(headers) ?? "";
  const isFresh = /^\d{10}$/.test(time) && Math.abs(Number(time) - receivedAt) <= MOST_SKEW_SECONDS;
  const brand = headers["webhook-signature"] ? "webhook" : "svix";
  const [id, signatures] = [headers[`${brand}-id`], headers[`${brand}-signature`]];
  // With a dot in the id, the same signed bytes could be cut into another id, time and body.
  if (id && !id.includes(".") && signatures) {
    const key = isFresh && standardKey(secret.text);
    return key && holds(signatures, `v1,${toBase64(await hmac(key, utf8(`${id}.${time}.`), body))}`, " ")
      ? `id ${id}`
      : undefined;
  }

  const key = utf8(secret.text);
  const name = `body ${hashBytes(body)}`;
  const { "stripe-signature": stripe, "x-slack-signature": slack } = headers;
  if (secret.isSenders && (stripe || slack)) {
    const mac = toHex(await hmac(key, utf8(stripe ? `${time}.` : `v0:${time}:`), body));
    return isFresh && holds(stripe || slack, `${stripe ? "v1" : "v0"}=${mac}`, ",") ? name : undefined;
  }
  // Otherwise a relay could pass off such a time and body as a new body.
  if (secret.isSenders && TIME_PREFIX.test(String.fromCharCode(...body.subarray(0, 14)))) return undefined;
  const mac = await hmac(key, body);
  const schemes = Object.entries(BODY_SIGNATURES);
  return schemes.some(([header, written]) => holds(headers[header as Header], written(mac), ",")) ? name : undefined;
}
