import { encodeJson, fromUtf8, hashFields, type Signer, verify } from "@openmates/crypto";
import * as z from "zod/mini";
import { CHANGE_SCHEMAS, type Change, type ChangeType, field, headSchema } from "./changes.ts";
import { fail } from "./errors.ts";
import { fits } from "./fits.ts";
import { hasTooManyValues } from "./json.ts";
import { lazy } from "./lazy.ts";
import { LIMITS } from "./limits.ts";

/** A place in a log: an entry's number and running hash. */
export interface Head {
  seq: number;
  hash: string;
}

export const NO_HASH = "0".repeat(64);
export const EMPTY_HEAD: Head = { seq: 0, hash: NO_HASH };

/** A batch of changes that lands whole or not at all. */
export interface Commit {
  /** `NO_HASH` in the first commit, whose own hash is the project's id. */
  project: string;
  account: string;
  device: string;
  /** The author's clock, in Unix seconds. */
  time: number;
  /** The newest entry that the author had verified. */
  seen: Head;
  /** The epoch that the commit's parts are sealed under. */
  epoch: number;
  /** Lands once for each account, however often it is sealed and sent. */
  intent: string;
  changes: Change[];
}

/** A commit as it is sent: its exact bytes, the device's signature, and the parts of all its changes in order. */
export interface SignedCommit {
  commit: Uint8Array;
  signature: Uint8Array;
  parts: Uint8Array[];
}

const commitSchema = lazy(() =>
  z.strictObject({
    project: field.hash(),
    account: field.hash(),
    device: field.hash(),
    time: field.time(),
    seen: headSchema(),
    epoch: field.count(),
    intent: field.intent(),
    changes: z.array(z.any()).check(z.minLength(1), z.maxLength(LIMITS.changesPerCommit)),
  }),
);

function isChange(change: { type?: unknown } | null): boolean {
  const type = change?.type;
  if (typeof type !== "string" || !Object.hasOwn(CHANGE_SCHEMAS, type)) return false;
  return fits(CHANGE_SCHEMAS[type as ChangeType](), change);
}

/** Throws `INVALID_COMMIT` for anything but a well-formed commit. It does not check the signature. */
export function decodeCommit(bytes: Uint8Array): Commit {
  if (hasTooManyValues(bytes)) fail("INVALID_COMMIT", "The commit holds more values than any may.");
  try {
    const text = fromUtf8(bytes);
    const commit: Commit = JSON.parse(text);
    // Compact JSON has no repeated keys or odd numbers for two parsers to read differently.
    if (fits(commitSchema(), commit) && commit.changes.every(isChange) && JSON.stringify(commit) === text) {
      return commit;
    }
  } catch {}
  return fail("INVALID_COMMIT", "The commit is malformed.");
}

export function signCommit(signer: Signer, commit: Commit, parts: Uint8Array[]): SignedCommit {
  const bytes = encodeJson(commit);
  return { commit: bytes, signature: signer.sign("commit", bytes), parts };
}

export function isSignedBy(device: string, signed: Pick<SignedCommit, "commit" | "signature">): boolean {
  return verify(device, signed.signature, "commit", signed.commit);
}

export function projectId(firstCommit: Uint8Array): string {
  return hashFields("project", firstCommit);
}

/** Whether a commit that is to be entry `seq` was made for `project`. */
export function belongsTo(project: string, seq: number, commit: Commit, bytes: Uint8Array): boolean {
  return seq === 1 ? commit.project === NO_HASH && projectId(bytes) === project : commit.project === project;
}

export function formatHead({ seq, hash }: Head): string {
  return `${seq}:${hash}`;
}

export function parseHead(typed: string): Head {
  const [, seq, hash] =
    /^(\d{1,10}):([0-9a-f]{64})$/.exec(typed.trim().toLowerCase()) ??
    fail("USAGE", "A head is what verify prints: an entry's number, a colon, and 64 hex digits.");
  return { seq: Number(seq), hash: hash as string };
}
