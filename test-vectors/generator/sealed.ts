import { KEM_MLKEM768_X25519 } from "@panva/hpke-noble";
import { primitives } from "../../packages/crypto/src/primitives-noble.ts";
import { wrapKey, wrapPublicKey } from "../../packages/crypto/src/wrap.ts";
import {
  blobPlace,
  CHUNK_BYTES,
  concat,
  deriveKey,
  deviceSigner,
  deviceWrapSeed,
  encodePlace,
  epochCommitment,
  fromHex,
  hashBytes,
  hashFields,
  joinFields,
  type Key,
  labelled,
  NO_HASH,
  nextBlobHash,
  type Place,
  pad,
  paddedLength,
  seal,
  sealChunks,
  subjectKey,
  toHex,
  utf8,
  wrapPlace,
} from "../../test/support/sdk.ts";
import {
  type Case,
  COMMENT,
  fixedKey,
  flipped,
  nextNonce,
  OTHER,
  PROJECT,
  refused,
  TASK,
  type Vectors,
} from "./cases.ts";

export function hashes(): Vectors {
  const secret = fixedKey("secret");
  const lists = {
    none: [],
    empty: [""],
    "ab, c": ["ab", "c"],
    "a, bc": ["a", "bc"],
    mixed: ["修复 🚀", 0, 1234567890123],
  };
  return {
    cases: Object.entries(lists).map(([name, fields]) => ({
      name,
      secret: toHex(secret),
      label: "example",
      fields,
      result: {
        labelled: toHex(labelled("example", fields)),
        hash: hashFields("example", ...fields),
        derived: toHex(deriveKey(secret, "example", ...fields)),
      },
    })),
  };
}

export function padding(): Vectors {
  const lengths = [0, 255, 256, 2047, 2048, 4095, 4096, 4607, 4608, 65_535, 65_536, 1_048_576, 2 ** 30 - 1];
  return { cases: lengths.map((length) => ({ name: `${length} bytes`, length, result: paddedLength(length) })) };
}

export function parts(): Vectors {
  const epochKey = fixedKey("epoch");
  const place: Place = { purpose: "card", project: PROJECT, epoch: 2, subject: TASK, item: "", version: 7 };
  const sealedAt = (name: string, change: Partial<Place>, text: string): Case => {
    const own = { ...place, ...change };
    const sealed = seal(subjectKey(epochKey, PROJECT, own.subject), encodePlace(own), utf8(text), nextNonce);
    return { name, epochKey: toHex(epochKey), place: own, sealed: toHex(sealed), result: text };
  };
  const text = '{"title":"Prepare the release 🚀"}';
  const card = sealedAt("a card", {}, text);
  const sealed = card.sealed as string;
  const byHand = (padded: Uint8Array, aad = encodePlace(place)): object => {
    const nonce = nextNonce(12);
    return {
      sealed: toHex(concat([nonce, primitives.encrypt(subjectKey(epochKey, PROJECT, TASK), nonce, aad, padded)])),
    };
  };
  const padded = pad(utf8(text));
  const files = JSON.stringify({ files: [{ name: "notes.md", size: 5, key: OTHER }] });
  return {
    cases: [
      card,
      sealedAt("a body of 255 bytes", { purpose: "body" }, `{"description":"${"x".repeat(237)}"}`),
      sealedAt("a body of 256 bytes", { purpose: "body" }, `{"description":"${"x".repeat(238)}"}`),
      sealedAt("a note", { purpose: "note" }, '{"origin":"import"}'),
      sealedAt("a comment", { purpose: "comment", item: COMMENT, version: 1 }, '{"message":"Verified."}'),
      sealedAt("a comment's files", { purpose: "files", item: COMMENT, version: 1 }, files),
      sealedAt("a record", { purpose: "record", subject: "settings:project" }, '{"name":"Website"}'),
      ...refused(card, {
        "another key": { epochKey: OTHER },
        "another purpose": { place: { ...place, purpose: "body" } },
        "another project": { place: { ...place, project: OTHER } },
        "another epoch": { place: { ...place, epoch: 1 } },
        "another task": { place: { ...place, subject: COMMENT } },
        "another item": { place: { ...place, item: COMMENT } },
        "another version": { place: { ...place, version: 8 } },
        "a flipped bit in the nonce": { sealed: flipped(sealed, 0) },
        "a flipped bit in the ciphertext": { sealed: flipped(sealed, 20) },
        "a flipped bit in the tag": { sealed: flipped(sealed) },
        "cut short": { sealed: sealed.slice(0, -2) },
        empty: { sealed: "" },
        "an unknown format": byHand(padded, joinFields(["openmates/2", "place", "card", PROJECT, 2, TASK, "", 7])),
        "padding with no marker": byHand(padded.with(utf8(text).length, 0)),
        "padding that is too short": byHand(padded.subarray(0, 128)),
        "padding that is too long": byHand(concat([padded, new Uint8Array(256)])),
      }),
    ],
  };
}

/** What the KEM gives a device for a wrap, so that a reader with no ML-KEM can check all that follows. */
export async function sharedSecretOf(seed: Key, wrap: Uint8Array, wrapSeed = deviceWrapSeed(seed)): Promise<string> {
  const kem = KEM_MLKEM768_X25519();
  const { privateKey } = await kem.DeriveKeyPair(wrapSeed, false);
  return toHex(await kem.Decap(Uint8Array.from(wrap.subarray(0, kem.Nenc)), privateKey, undefined));
}

export async function wraps(): Promise<Vectors> {
  const [seed, key] = [fixedKey("alice"), fixedKey("epoch")];
  const device = deviceSigner(seed).publicKey;
  const wrapTo = async (epochKey: Key): Promise<string> =>
    toHex(await wrapKey(await wrapPublicKey(deviceWrapSeed(seed)), wrapPlace(PROJECT, 2, device), epochKey));
  const wrap = await wrapTo(key);
  const commitment = epochCommitment(key, PROJECT, 2);
  const valid = { name: "a wrap", seed: toHex(seed), project: PROJECT, epoch: 2, commitment, wrap, result: toHex(key) };
  const cases = refused(valid, {
    "another device": { seed: OTHER },
    "another project": { project: OTHER, commitment: epochCommitment(key, OTHER, 2) },
    "another epoch": { epoch: 3, commitment: epochCommitment(key, PROJECT, 3) },
    "a flipped bit in the ML-KEM ciphertext": { wrap: flipped(wrap, 0) },
    "a flipped bit in the X25519 key": { wrap: flipped(wrap, 1100) },
    "a flipped bit in the tag": { wrap: flipped(wrap) },
    "cut short": { wrap: wrap.slice(0, -2) },
    "a key that is not the committed one": { wrap: await wrapTo(fixedKey("other")) },
  });
  cases.unshift(valid);
  for (const one of cases) {
    one.sharedSecret = await sharedSecretOf(fromHex(one.seed as string) as Key, fromHex(one.wrap as string));
  }
  return { cases };
}

export async function files(): Promise<Vectors> {
  const [key, owner] = [fixedKey("file"), { subject: TASK, item: COMMENT }];
  const chunks: string[] = [];
  async function sealedFile(name: string, size: number): Promise<Case> {
    const plaintext = Uint8Array.from({ length: size }, (_, index) => index % 251);
    const own: Uint8Array[] = [];
    for await (const chunk of sealChunks(key, blobPlace(PROJECT, owner), [plaintext])) own.push(chunk);
    const indexes = own.map((chunk) => chunks.push(toHex(chunk)) - 1);
    const result = { sha256: hashBytes(plaintext), blobHash: nextBlobHash(NO_HASH, concat(own)) };
    return { name, key: toHex(key), project: PROJECT, ...owner, size, chunks: indexes, result };
  }
  const cases = [await sealedFile("empty", 0), await sealedFile("small", 300)];
  const long = await sealedFile("two chunks", CHUNK_BYTES + 1);
  const [first, last] = long.chunks as number[];
  const altered = chunks.push(flipped(chunks[0] as string)) - 1;
  return {
    chunks,
    cases: [
      ...cases,
      long,
      ...refused(long, {
        "another key": { key: OTHER },
        "another comment": { item: TASK },
        "cut at the end of a chunk": { chunks: [first], size: CHUNK_BYTES },
        "without its first chunk": { chunks: [last], size: 1 },
        reordered: { chunks: [last, first] },
        extended: { chunks: [first, last, last] },
        "shorter than its stated size": { size: 2 * CHUNK_BYTES },
        "a flipped bit in nothing but padding": { chunks: [altered], size: 0 },
        "no chunks": { chunks: [], size: 0 },
      }),
    ],
  };
}
