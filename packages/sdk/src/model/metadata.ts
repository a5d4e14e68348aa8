// What an app keeps on a task. It is sealed in the body, which lists do not open and older clients pass on unread.

import { utf8 } from "@openmates/crypto";
import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Body } from "./content.ts";

/** An app's own JSON values on a task, by key. In a write, null takes a key off. */
export type Metadata = Record<string, unknown>;

const MOST_BYTES = 4096;
const MOST_DEPTH = 16;

/** What JSON cannot hold is refused, so that a task gives back exactly what it was given. */
function isJson(value: unknown, room = MOST_DEPTH): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null)
    return value === null || ["string", "boolean"].includes(typeof value);
  if (room === 0) return false;
  if (Array.isArray(value)) return Array.from(value).every((item) => isJson(item, room - 1));
  const isPlain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
  return isPlain && Object.values(value).every((inner) => inner === undefined || isJson(inner, room - 1));
}

export const metadataInput = () =>
  z.record(z.string(), z.unknown()).check(({ value }) => {
    if (!isJson(value)) fail("USAGE", `metadata can hold only JSON values, at most ${MOST_DEPTH} levels deep.`);
  });

/** Any member can seal anything, so what is not an object counts as none. */
export function metadataOf(body: Body | null | undefined): Metadata | undefined {
  const own = body?.metadata;
  return typeof own === "object" && own !== null && !Array.isArray(own) ? (own as Metadata) : undefined;
}

/** Lays a patch over the current keys. Undefined if none is left. */
export function mergeMetadata(current: Metadata | undefined, patch: Metadata | undefined): Metadata | undefined {
  const given = Object.entries(patch ?? {}).filter(([, value]) => value !== undefined);
  const entries = Object.entries({ ...current, ...Object.fromEntries(given) }).filter(([, value]) => value !== null);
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
