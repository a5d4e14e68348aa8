import { AI_NAMES, type AiIdentity, field, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

const nullable = <Schema extends z.ZodMiniType>(schema: Schema) => z._default(z.nullable(schema), null);

export const aiIdentity = lazy(() => z.enum(Object.keys(AI_NAMES) as AiIdentity[]));

/** What another tracker said of a task. Its importer signed that it said so, and no more. */
export const taskFactsSchema = lazy(() =>
  z.object({
    /** The format that it was read from. */
    source: z.string(),
    id: nullable(z.string()),
    author: nullable(z.string()),
    assignee: nullable(z.string()),
    created_at: nullable(field.time()),
    updated_at: nullable(field.time()),
    closed_at: nullable(field.time()),
    /** What has no field of its own here, under the source's names. */
    extras: z._default(z.record(z.string(), z.unknown()), {}),
  }),
);

/** What another tracker said of a comment. */
export const commentFactsSchema = lazy(() =>
  z.object({ author: nullable(z.string()), created_at: nullable(field.time()), thread_id: z.optional(z.string()) }),
);

export type TaskFacts = z.output<ReturnType<typeof taskFactsSchema>>;
export type CommentFacts = z.output<ReturnType<typeof commentFactsSchema>>;

type Actor = Partial<Record<"actor_display_name" | "actor_identity" | "account_name", string | null>>;

/** Who wrote an entry, as a fact that can leave its project. */
export function actorName({ actor_display_name, actor_identity, account_name }: Actor): string | undefined {
  return actor_identity && account_name
    ? `${actor_display_name} (for ${account_name})`
    : (actor_display_name ?? undefined);
}
