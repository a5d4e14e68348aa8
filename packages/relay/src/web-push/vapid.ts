import { createECDH, createPrivateKey, type KeyObject, sign } from "node:crypto";

export interface Subscription {
  endpoint: string;
  /** A P-256 private key, in hex. */
  key: string;
  contact: string;
}

const HOUR = 60 * 60;
/** Apple asks for a new token at most once an hour, and RFC 8292 lets one last at most a day. */
const [RENEWAL_SECONDS, TOKEN_SECONDS] = [6 * HOUR, 12 * HOUR];
/** Microsoft refuses 0. The topic lets a push replace one that waits for a phone that is off (RFC 8030, 5.4). */
const DELIVERY = { ttl: String(24 * HOUR), urgency: "high", topic: "wake" };

const base64 = (data: Uint8Array | string): string => Buffer.from(data).toString("base64url");

/** Throws unless `key` is a private key of the curve. */
export function vapidPair(key: string): { privateKey: KeyObject; publicKey: string } {
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(key, "hex");
  const point = curve.getPublicKey();
  const [d, x, y] = [Buffer.from(key, "hex"), point.subarray(1, 33), point.subarray(33)].map(base64);
  const privateKey = createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
  return { privateKey, publicKey: base64(point) };
}

function authorization({ endpoint, key, contact }: Subscription, now: number): string {
  const { privateKey, publicKey } = vapidPair(key);
  const claims = { aud: new URL(endpoint).origin, exp: now + TOKEN_SECONDS, sub: contact };
  const token = [{ typ: "JWT", alg: "ES256" }, claims].map((part) => base64(JSON.stringify(part))).join(".");
  const signature = sign("sha256", Buffer.from(token), { key: privateKey, dsaEncoding: "ieee-p1363" });
  return `vapid t=${token}.${base64(signature)}, k=${publicKey}`;
}

/** Makes the function that gives the headers of an empty push. `now` is in Unix seconds. */
export function pushHeaders(): (subscription: Subscription, now: number) => Record<string, string> {
  const tokens = new Map<string, string>();
  let since = 0;
  return (subscription, now) => {
    if (Math.abs(now - since) > RENEWAL_SECONDS) {
      tokens.clear();
      since = now;
    }
    const name = JSON.stringify([subscription.endpoint, subscription.key, subscription.contact]);
    if (!tokens.has(name)) tokens.set(name, authorization(subscription, now));
    return { ...DELIVERY, authorization: tokens.get(name) as string };
  };
}
