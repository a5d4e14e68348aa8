import { currentComment, lazy, type ProjectView, presentEntry, unhidden } from "@openmates/sdk";
import * as z from "zod/mini";
import type { LineComment } from "../results/review.ts";
import type { Submission } from "./record.ts";

// A comment on a line is an ordinary comment whose text begins by naming that line. So it is sealed, needs consent and
// reaches an agent as any other does. Its `place` says the same again, for the review to show it beside the line.

const placeSchema = lazy(() =>
  z.object({
    commit: z.nullable(z.string().check(z.regex(/^[0-9a-f]{40,64}$/))),
    path: z.string(),
    line: z.int(),
    removed: z.boolean(),
    code: z.string(),
  }),
);

export type Place = z.output<ReturnType<typeof placeSchema>>;

/** An indented line is code in Markdown, whatever it holds. */
const asCode = (text: string): string => `    ${unhidden(text).replace(/[\r\n]/g, " ")}`;

/** The line is quoted, since its number may change when the base is brought in. */
export function headingOf({ commit, path, line, removed, code }: Place): string {
  const intro = `On this ${removed ? "removed " : ""}line of ${commit ? `commit ${commit.slice(0, 12)}` : "the diff"}:`;
  return `${intro}\n\n${asCode(`${path}:${line}`)}\n${asCode(code)}\n\n`;
}

/** Those on the submitted commit, and any others that were made since the submission. Oldest first. */
export async function lineComments(view: ProjectView, task: string, { seq, run }: Submission): Promise<LineComment[]> {
  const comments: LineComment[] = [];
  for await (const event of view.comments(task)) {
    const { content: comment } = await currentComment(view, event);
    const place = comment?.place ? placeSchema().safeParse(comment.place).data : undefined;
    if (!comment || !place || !comment.message.startsWith(headingOf(place))) continue;
    if (event.at[0] < seq && !(place.commit && place.commit === run?.commit)) continue;
    const { entry_id, created_at, actor_type, actor_display_name, account_name } = await presentEntry(view, event);
    comments.push({
      entry_id,
      ...place,
      message: comment.message.slice(headingOf(place).length),
      author: actor_type === "user" ? account_name : `${actor_display_name}, for ${account_name}`,
      is_mine: event.account === view.account,
      created_at,
    });
  }
  return comments;
}
