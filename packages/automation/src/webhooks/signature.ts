import { concat, type Delivery, hashBytes, type Key, MOST_SKEW_SECONDS, toHex, utf8 } from "@openmates/sdk";
import { toBase64 } from "../records/base64.ts";

const HMAC_SHA_256 = { name: "HMAC", hash: "SHA-256" };

export const secretText = (key: Key): string => `whsec_${toBase64(key)}`;

async function hmac(key: Uint8Array, ...parts: Uint8Array[]): Promise<Uint8Array> {
  const imported = await crypto.subtle.importKey("raw", Uint8Array.from(key), HMAC_SHA_256, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", imported, new Uint8Array(concat(parts))));
}

/** It compares hashes, so the time that it takes tells nothing of the expected signature. */
const same = (given: string, expected: string): boolean => hashBytes(utf8(given)) === hashBytes(utf8(expected));

/**
 * What names a delivery, if it is well signed. That comes only from signed bytes, so nobody can make a replay look new.
 * GitHub signs no id, which leaves the body.
 */
export async function verifiedName(key: Key, { headers, body, receivedAt }: Delivery): Promise<string | undefined> {
  const { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": signatures } = headers;
  // With a dot in the id, the same signed bytes could be cut into another id, time and body.
  if (id && !id.includes(".") && time && /^\d+$/.test(time) && signatures) {
    const expected = `v1,${toBase64(await hmac(key, utf8(`${id}.${time}.`), body))}`;
    const isFresh = Math.abs(Number(time) - receivedAt) <= MOST_SKEW_SECONDS;
    return isFresh && signatures.split(" ").some((given) => same(given, expected)) ? `id ${id}` : undefined;
  }
  const expected = `sha256=${toHex(await hmac(utf8(secretText(key)), body))}`;
  return same(headers["x-hub-signature-256"] ?? "", expected) ? `body ${hashBytes(body)}` : undefined;
}
