// A secret that the sender issued is sealed under the webhook's own, so the same devices hold it.
import { open, seal } from "@openmates/crypto/seal";
import { deriveKey, fail, fromUtf8, type Key, labelled, utf8 } from "@openmates/sdk";
import { fromBase64, toBase64 } from "../records/base64.ts";
import type { Hook } from "../records/schedule.ts";
import { type SigningSecret, secretText } from "./signature.ts";

const LABEL = "sender's secret";

const placeOf = ({ id, seed }: Hook): Uint8Array => labelled(LABEL, [id, seed]);

/** No error repeats the secret. */
export function parseSendersSecret(typed: string | undefined): string | undefined {
  const text = typed?.trim();
  if (text === undefined || /^[ -~]{16,1000}$/.test(text)) return text;
  return fail("USAGE", "A sender's secret is one line of 16 to 1,000 ASCII characters. Give it alone.", {
    field: "secret",
  });
}

/** With no text, the webhook's own secret signs. */
export function withSendersSecret(hook: Hook, own: Key, text: string | undefined): Hook {
  return { ...hook, sendersSecret: text && toBase64(seal(deriveKey(own, LABEL), placeOf(hook), utf8(text))) };
}

/** Any member can spoil the sealed text. The webhook's own secret then counts, which no sender was given. */
export function signingSecret(hook: Hook, own: Key): SigningSecret {
  const text = hook.sendersSecret && open(deriveKey(own, LABEL), placeOf(hook), fromBase64(hook.sendersSecret));
  return text ? { text: fromUtf8(text), isSenders: true } : { text: secretText(own), isSenders: false };
}
