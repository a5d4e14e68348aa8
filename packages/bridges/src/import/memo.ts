import { type Body, hashFields, lazy } from "@openmates/sdk";
import * as z from "zod/mini";

const memoSchema = lazy(() =>
  z.object({
    format: z.string(),
    /** Digests of what the source last said, by field: the base that the next import merges against. */
    base: z.record(z.string(), z.string()),
    /** The source's own time of last change. */
    asOf: z.optional(z.number()),
    /** Digests of whole records that a later import replaced. */
    replaced: z.optional(z.array(z.string())),
  }),
);

/** What an import leaves in a task's sealed body for the next one. */
export type Memo = z.infer<ReturnType<typeof memoSchema>>;

export function memoOf(body: Body | undefined): Memo | undefined {
  return body?.importMemo ? memoSchema().safeParse(body.importMemo).data : undefined;
}

const DIGEST_CHARACTERS = 24;

/** Short values stand for themselves. An empty one has no digest. */
export function digest(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0)) return;
  const json = JSON.stringify(value);
  return json.length < DIGEST_CHARACTERS ? json : hashFields("import", json).slice(0, DIGEST_CHARACTERS);
}

export function digests(fields: object): Record<string, string> {
  const all: Record<string, string> = {};
  for (const [name, value] of Object.entries(fields)) {
    const short = digest(value);
    if (short) all[name] = short;
  }
  return all;
}
