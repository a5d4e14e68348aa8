import { encodeJson, hashFields, joinFields, splitFields } from "@openmates/crypto";
import * as z from "zod/mini";
import { field } from "./changes.ts";
import type { Head } from "./commit.ts";
import { fits } from "./fits.ts";
import { decodeForeignJson } from "./json.ts";
import { lazy } from "./lazy.ts";
import { STATUSES, type Status } from "./vocabulary.ts";

/** Appended by the relay for each creation (`from` is null) and each real status change. */
export interface LifecycleRow {
  /** The position, in its commit, of the change that caused it. */
  change: number;
  task: string;
  from: Status | null;
  to: Status;
}

/** A commit in its place in the log. */
export interface Entry extends Head {
  /** The relay's clock, in Unix seconds. It decides nothing. */
  receivedAt: number;
  commit: Uint8Array;
  signature: Uint8Array;
  lifecycle: LifecycleRow[];
  /** Null where a part was erased. */
  parts: (Uint8Array | null)[];
}

export function entryHash(previous: string, entry: Pick<Entry, "receivedAt" | "commit" | "signature">): string {
  return hashFields("entry", previous, entry.receivedAt, entry.commit, entry.signature);
}

const receiptSchema = lazy(() => {
  const status = z.enum(STATUSES);
  return z.object({
    seq: field.count(),
    hash: z.string(),
    receivedAt: field.time(),
    lifecycle: z.array(z.object({ change: z.number(), task: z.string(), from: z.nullable(status), to: status })),
  });
});

/** The fields `receipt (JSON), commit, signature, parts…`. An erased part is empty, which no sealed part is. */
export function encodeEntry({ seq, hash, receivedAt, lifecycle, commit, signature, parts }: Entry): Uint8Array {
  const receipt = encodeJson({ seq, hash, receivedAt, lifecycle });
  return joinFields([receipt, commit, signature, ...parts.map((part) => part ?? "")]);
}

/** Throws on malformed bytes. It checks the shape only. */
export function decodeEntry(bytes: Uint8Array): Entry {
  const [receipt, commit, signature, ...fields] = splitFields(bytes);
  if (!receipt || !commit || !signature) throw new RangeError("Malformed entry");
  const header = decodeForeignJson<Entry>(receipt);
  if (!fits(receiptSchema(), header)) throw new RangeError("Malformed receipt");
  const { seq, hash, receivedAt } = header;
  const lifecycle = header.lifecycle.map(({ change, task, from, to }) => ({ change, task, from, to }));
  const parts = fields.map((part) => (part.length ? part : null));
  return { seq, hash, receivedAt, lifecycle, commit, signature, parts };
}
