import { createHmac, timingSafeEqual } from "node:crypto";
import { type Delivery, hashBytes } from "@openmates/sdk";

const MOST_AGE_SECONDS = 300;

function same(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashBytes(Buffer.from(given))), Buffer.from(hashBytes(Buffer.from(expected))));
}

/**
 * What names a delivery, if it is well signed. That comes only from signed bytes, so nobody can make a replay look new.
 * GitHub signs no id, which leaves the body.
 */
export function verifiedName(secret: string, { headers, body, receivedAt }: Delivery): string | undefined {
  const { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": signatures } = headers;
  // With a dot in the id, the same signed bytes could be cut into another id, time and body.
  if (id && !id.includes(".") && time && /^\d+$/.test(time) && signatures) {
    const key = Buffer.from(secret.slice("whsec_".length), "base64");
    const expected = `v1,${createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64")}`;
    const isFresh = Math.abs(Number(time) - receivedAt) <= MOST_AGE_SECONDS;
    return isFresh && signatures.split(" ").some((given) => same(given, expected)) ? `id ${id}` : undefined;
  }
  const expected = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return same(headers["x-hub-signature-256"] ?? "", expected) ? `body ${hashBytes(body)}` : undefined;
}
