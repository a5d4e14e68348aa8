import { decodeJson, fromHex, open, seal, toHex, utf8 } from "@openmates/crypto";
import { deviceProofSchema, lazy, provenDevice } from "@openmates/protocol";
import * as z from "zod/mini";
import { type Code, codeKey, confirmationFor, receiptFor } from "./code.ts";

const answerSchema = lazy(() =>
  z.object({
    proof: deviceProofSchema(),
    name: z.string().check(z.minLength(1), z.maxLength(200)),
    browser: z.optional(z.literal(true)),
  }),
);

/**
 * A newcomer's public keys, and the name of the person or, when pairing, of the device. With `browser` it asks to be
 * marked as one, as it is elsewhere. Leaving that out takes no mark away.
 */
export type Answer = z.infer<ReturnType<typeof answerSchema>>;

type Sealing = Pick<Code, "kind" | "secret" | "log">;

/** The nonce is a keyed hash of the answer, so a second try sends the same bytes and other answers never share it. */
export function sealAnswer(code: Sealing, answer: Answer): string {
  const json = JSON.stringify(answer);
  const nonce = (length: number): Uint8Array => codeKey(code, "code answer nonce", code.kind, json).subarray(0, length);
  return toHex(seal(codeKey(code, "code answer"), utf8(code.kind), utf8(json), nonce));
}

/** Undefined unless someone who holds the code made it. */
export function openAnswer(code: Sealing, sealed: string): Answer | undefined {
  try {
    const bytes = open(codeKey(code, "code answer"), utf8(code.kind), fromHex(sealed));
    return bytes ? answerSchema().parse(decodeJson(bytes)) : undefined;
  } catch {
    return undefined;
  }
}

/** An answer as its code's maker reads it. */
export interface Newcomer extends Answer {
  receipt: string;
  confirmation: string;
}

/** The secret that opens an answer decides the mark: the link's makes a browser, whatever the answer says. */
export function readNewcomer(code: Sealing & { linkSecret?: string }, sealed: string): Newcomer | undefined {
  for (const secret of code.linkSecret ? [code.secret, code.linkSecret] : [code.secret]) {
    const used = { ...code, secret };
    const answer = openAnswer(used, sealed);
    if (!answer) continue;
    return {
      ...answer,
      browser: secret === code.linkSecret || answer.browser,
      receipt: receiptFor(used, provenDevice(answer.proof)),
      confirmation: confirmationFor(used, answer.proof),
    };
  }
}
