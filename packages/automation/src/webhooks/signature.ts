import { createHmac, timingSafeEqual } from "node:crypto";
import { type Delivery, hashBytes, type Key } from "@openmates/sdk";

const MOST_AGE_SECONDS = 300;

export const secretText = (key: Key): string => `whsec_${Buffer.from(key).toString("base64")}`;

function same(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashBytes(Buffer.from(given))), Buffer.from(hashBytes(Buffer.from(expected))));
}

/**
 * What names a delivery, if it is well signed. That comes only from signed bytes, so nobody can make a replay look new.
 * GitHub signs no id, which leaves the body.
 */
export function verifiedName(key: Key, { headers, body, receivedAt }: Delivery): string | undefined {
  const { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": signatures } = headers;
  // With a dot in the id, the same signed bytes could be cut into another id, time and body.
  if (id && !id.includes(".") && time && /^\d+$/.test(time) && signatures) {
    const expected = `v1,${createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64")}`;
    const isFresh = Math.abs(Number(time) - receivedAt) <= MOST_AGE_SECONDS;
    return isFresh && signatures.split(" ").some((given) => same(given, expected)) ? `id ${id}` : undefined;
  }
  const expected = `sha256=${createHmac("sha256", secretText(key)).update(body).digest("hex")}`;
  return same(headers["x-hub-signature-256"] ?? "", expected) ? `body ${hashBytes(body)}` : undefined;
}
