import { wrapPublicKey } from "../../packages/crypto/src/wrap.ts";
import { type Frame, sealFrames } from "../../packages/sdk/src/account/backup-file.ts";
import { phraseSeed } from "../../packages/sdk/src/account/phrase.ts";
import { sealAnswer } from "../../packages/sdk/src/codes/answer.ts";
import { type Code, encodeCode, receiptFor, ticketOf, tokenSeed } from "../../packages/sdk/src/codes/code.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import { concat, deviceWrapSeed, splitFields, toHex } from "../../test/support/sdk.ts";
import { type Case, fixedKey, flipped, OTHER, PROJECT, refused, TASK, type Vectors } from "./cases.ts";
import { sharedSecretOf } from "./sealed.ts";

const newcomer = new Device(fixedKey("bob"));
const secret = toHex(fixedKey("code").subarray(0, 16));
const url = "https://relay.example.com";

export function codes(): Vectors {
  const cases = (["invitation", "pairing", "token"] as const).map((kind) => {
    const first = kind === "pairing" ? new Device(fixedKey("alice")).id : undefined;
    const code: Code = { kind, secret, log: PROJECT, head: { seq: 258, hash: OTHER }, first, url };
    const derived = {
      ticket: ticketOf(code),
      receipt: receiptFor(code, newcomer.id),
      tokenSeed: toHex(tokenSeed(code)),
    };
    return { name: kind, kind, code: encodeCode(code), device: newcomer.id, result: { ...code, ...derived } };
  });
  const [valid] = cases as [(typeof cases)[number]];
  const changes = {
    "cut short": { code: valid.code.slice(0, -4) },
    mistyped: { code: valid.code.slice(0, 9) + (valid.code[9] === "A" ? "B" : "A") + valid.code.slice(10) },
    "under another kind's prefix": { kind: "token", code: valid.code.replace("omi1_", "omt1_") },
    "an unknown version": { code: valid.code.replace("omi1_", "omi2_") },
  };
  return { cases: [...cases, ...refused(valid, changes)] };
}

export async function answers(): Promise<Vectors> {
  const code = { kind: "invitation", secret, log: PROJECT } as const;
  const answer = { proof: await newcomer.prove(), name: "Bob" };
  const valid = { name: "an answer", ...code, sealed: sealAnswer(code, answer), result: answer };
  const changes = {
    "another secret": { secret: flipped(secret) },
    "another log": { log: OTHER },
    "another kind": { kind: "pairing" },
    "a flipped bit": { sealed: flipped(valid.sealed, 100) },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

/** What BIP-39 makes of 32 zero bytes. */
const PHRASE = `${"abandon ".repeat(23)}art`;

export function phrases(): Vectors {
  const valid = { name: "a phrase", phrase: PHRASE, entropy: "00".repeat(32), result: toHex(phraseSeed(PHRASE)) };
  const changes = {
    "a bad checksum": { phrase: PHRASE.replace(/art$/, "zoo"), entropy: undefined },
    "twelve words": { phrase: `${"abandon ".repeat(11)}about`, entropy: undefined },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

export async function backups(): Promise<Vectors> {
  const seed = phraseSeed(PHRASE);
  const frames: Frame[] = [
    [{ type: "log", id: PROJECT, url }, []],
    [{ type: "blob", subject: TASK, item: "" }, []],
    [{ type: "piece" }, [Uint8Array.of(1, 2, 3)]],
    [{ type: "blob-end" }, []],
  ];
  async function* source(): AsyncGenerator<Frame> {
    yield* frames;
  }
  const pieces: Uint8Array[] = [];
  for await (const piece of sealFrames([await wrapPublicKey(deviceWrapSeed(seed))], source())) pieces.push(piece);
  const [, wrap] = splitFields(concat(pieces)) as [Uint8Array, Uint8Array];
  const arranged = (...order: number[]): object => ({
    file: toHex(concat(order.map((at) => pieces[at] as Uint8Array))),
  });
  const valid: Case = {
    name: "a backup's frames",
    seed: toHex(seed),
    sharedSecret: await sharedSecretOf(seed, wrap),
    file: toHex(concat(pieces)),
    result: frames.map(([header, payloads]) => [header, ...payloads.map(toHex)]),
  };
  const changes = {
    "another phrase": { seed: OTHER, sharedSecret: await sharedSecretOf(fixedKey("other"), wrap) },
    "without its end": arranged(0, 1, 2, 3, 4),
    "a frame dropped": arranged(0, 1, 2, 4, 5),
    reordered: arranged(0, 2, 1, 3, 4, 5),
    "a flipped bit": { file: flipped(valid.file as string) },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}
