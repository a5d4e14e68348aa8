import { decodeJson, fromHex, open, seal, toHex, utf8 } from "@openmates/crypto";
import { deviceProofSchema, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { type Code, codeKey } from "./code.ts";

const answerSchema = lazy(() =>
  z.object({ proof: deviceProofSchema(), name: z.string().check(z.minLength(1), z.maxLength(200)) }),
);

/** A newcomer's public keys, and the name of the person or, when pairing, of the device. */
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
