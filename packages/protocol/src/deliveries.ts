import { encodeJson, joinFields, type Key, labelled, open, randomKey, seal, splitFields } from "@openmates/crypto";
import { unwrapKey, wrapKey } from "@openmates/crypto/wrap";
import * as z from "zod/mini";
import { field } from "./changes.ts";
import type { Delivery, HeldDelivery } from "./hooks.ts";
import { decodeForeignJson } from "./json.ts";

// This loads HPKE, so the package's index leaves it out.

const placeOf = (project: string, hook: string): Uint8Array => labelled("delivery", [project, hook]);

/** The time that a delivery's signature covers, as it was sent. Undefined if its scheme signs none. */
export function timestampOf(headers: Delivery["headers"]): string | undefined {
  if (headers["webhook-signature"]) return headers["webhook-timestamp"];
  if (headers["svix-signature"]) return headers["svix-timestamp"];
  if (headers["stripe-signature"]) return /(?:^|,)t=(\d+)/.exec(headers["stripe-signature"])?.[1];
  return headers["x-slack-signature"] ? headers["x-slack-request-timestamp"] : undefined;
}

export async function sealDelivery(
  publicKey: Uint8Array,
  project: string,
  hook: string,
  { body, ...facts }: Delivery,
): Promise<Uint8Array> {
  const [key, place] = [randomKey(), placeOf(project, hook)];
  return joinFields([await wrapKey(publicKey, place, key), seal(key, place, joinFields([encodeJson(facts), body]))]);
}

/** Null unless it opens and parses. Anyone can seal one, so only its sender's signature makes it genuine. */
export async function openDelivery(
  seed: Key,
  project: string,
  { hook, sealed }: HeldDelivery,
): Promise<Delivery | null> {
  const place = placeOf(project, hook);
  try {
    const [wrapped, content] = splitFields(sealed, 2);
    const key = wrapped && (await unwrapKey(seed, place, wrapped));
    const opened = key && content && open(key, place, content);
    const [facts, body] = opened ? splitFields(opened, 2) : [];
    if (!facts || !body) return null;
    const schema = z.object({ receivedAt: field.time(), headers: z.record(z.string(), z.string()) });
    return { ...schema.parse(decodeForeignJson(facts)), body };
  } catch {
    return null;
  }
}
