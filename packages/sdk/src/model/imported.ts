import { AI_NAMES, type AiIdentity, field, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

const nullable = <Schema extends z.ZodMiniType>(schema: Schema) => z._default(z.nullable(schema), null);

export const aiIdentity = lazy(() => z.enum(Object.keys(AI_NAMES) as AiIdentity[]));

export const taskFactsSchema = lazy(() =>
  z.object({
    source: z.string(),
    id: nullable(z.string()),
    author: nullable(z.string()),
    assignee: nullable(z.string()),
    created_at: nullable(field.time()),
    updated_at: nullable(field.time()),
    closed_at: nullable(field.time()),
    extras: z._default(z.record(z.string(), z.unknown()), {}),
  }),
);

export const commentFactsSchema = lazy(() =>
  z.object({
    author: nullable(z.string()),
    created_at: nullable(field.time()),
    thread_id: z.optional(z.string()),
    edited_at: z.optional(field.time()),
  }),
);

/** What another tracker said of a comment. The importer vouches only that it said so. */
export interface CommentFacts {
  /** Who wrote it there. */
  author: string | null;
  /** When, in Unix seconds. */
  created_at: number | null;
  /** The thread of the AI that wrote it. */
  thread_id?: string;
  /** When it was last edited there. */
  edited_at?: number;
}

/** What another tracker said of a task. The importer vouches only that it said so. Times are Unix seconds. */
export interface ImportedFacts {
  /** The format that it was read from. */
  source: string;
  /** Its id there. */
  id: string | null;
  /** Who created it there. */
  author: string | null;
  /** Whom it was assigned to there. */
  assignee: string | null;
  /** When it was created there. */
  created_at: number | null;
  /** When it was last changed there. */
  updated_at: number | null;
  /** When it was closed there. */
  closed_at: number | null;
  /** What has no field of its own here, under the source's names. */
  extras: Record<string, unknown>;
}

type Actor = Partial<Record<"actor_display_name" | "actor_identity" | "account_name", string | null>>;

/** Who wrote an entry, as plain text that means something outside its project too. */
export function actorName({ actor_display_name, actor_identity, account_name }: Actor): string | undefined {
  return actor_identity && account_name
    ? `${actor_display_name} (for ${account_name})`
    : (actor_display_name ?? undefined);
}
