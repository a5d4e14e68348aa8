import { wrapPublicKey } from "../../packages/crypto/src/wrap.ts";
import { sealDelivery } from "../../packages/protocol/src/deliveries.ts";
import { asKey, fromHex, splitFields, toHex, utf8 } from "../../test/support/sdk.ts";
import { type Case, fixedKey, flipped, OTHER, PROJECT, refused, TIME, type Vectors } from "./cases.ts";
import { sharedSecretOf } from "./sealed.ts";

export async function deliveries(): Promise<Vectors> {
  const [seed, hook] = [fixedKey("webhook"), toHex(fixedKey("hook")).slice(0, 32)];
  const delivery = { receivedAt: TIME, headers: { "x-github-event": "issues" }, body: utf8('{"action":"opened"}') };
  const sealed = toHex(await sealDelivery(await wrapPublicKey(seed), PROJECT, hook, delivery));
  const result = { ...delivery, body: toHex(delivery.body) };
  const valid: Case = { name: "a delivery", seed: toHex(seed), project: PROJECT, hook, sealed, result };
  const cases = [
    valid,
    ...refused(valid, {
      "another key": { seed: OTHER },
      "another project": { project: OTHER },
      "another webhook": { hook: OTHER.slice(0, 32) },
      "a flipped bit in the wrap": { sealed: flipped(sealed, 10) },
      "a flipped bit in the tag": { sealed: flipped(sealed) },
    }),
  ];
  for (const one of cases) {
    const [own, [wrap]] = [asKey(fromHex(one.seed as string)), splitFields(fromHex(one.sealed as string))];
    one.sharedSecret = await sharedSecretOf(own, wrap as Uint8Array, own);
  }
  return { cases };
}
