// What an app keeps on a task. It is sealed in the body, which lists do not open and older clients pass on unread.

import { utf8 } from "@openmates/crypto";
import { fail } from "@openmates/protocol";
import type { Body } from "./content.ts";

/** An app's own JSON values on a task, by key. In a write, null takes a key off. */
export type Metadata = Record<string, unknown>;

const MOST_BYTES = 4096;

/** Any member can seal anything, so what is not an object counts as none. */
export function metadataOf(body: Body | null | undefined): Metadata | undefined {
  const own = body?.metadata;
  return typeof own === "object" && own !== null && !Array.isArray(own) ? (own as Metadata) : undefined;
}

/** Lays a patch over the current keys. Undefined if none is left. */
export function mergeMetadata(current: Metadata | undefined, patch: Metadata | undefined): Metadata | undefined {
  const entries = Object.entries({ ...current, ...patch }).filter(([, value]) => value !== null);
  const merged = Object.fromEntries(entries);
  if (utf8(JSON.stringify(merged)).length > MOST_BYTES)
    fail("LIMIT_EXCEEDED", "A task's metadata can be at most 4 KiB of JSON.", { field: "metadata" });
  return entries.length > 0 ? merged : undefined;
}

/** The patch that turns one object into another. Undefined if they are the same. */
export function metadataPatch(from: Metadata = {}, to: Metadata = {}): Metadata | undefined {
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (key) => JSON.stringify(before.get(key)) !== JSON.stringify(after.get(key)),
  );
  return changed.length > 0 ? Object.fromEntries(changed.map((key) => [key, after.get(key) ?? null])) : undefined;
}
