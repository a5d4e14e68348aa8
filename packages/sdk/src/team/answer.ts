import { decodeJson, encodeJson, fromHex, open, seal, toHex, utf8 } from "@openmates/crypto";
import { deviceProofSchema, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { type Code, codeKey } from "./code.ts";

const answerSchema = lazy(() =>
  z.object({ proof: deviceProofSchema(), name: z.string().check(z.minLength(1), z.maxLength(200)) }),
);

/** A newcomer's public keys, and the name of the person or, when pairing, of the device. */
export type Answer = z.infer<ReturnType<typeof answerSchema>>;

type Sealing = Pick<Code, "kind" | "secret" | "log">;

export function sealAnswer(code: Sealing, answer: Answer): string {
  return toHex(seal(codeKey(code, "code answer"), utf8(code.kind), encodeJson(answer)));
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
