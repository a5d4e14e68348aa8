import type { LineComment, Review } from "@openmates/host";
import { placeText } from "@openmates/web/shared/wording";
import type { Cli } from "../core/cli.ts";
import { block, line } from "../terminal/exact.ts";
import { lines, plural } from "../terminal/text.ts";

function commentText(comment: LineComment, { out }: Cli, remark = ""): string {
  const { author, code, message } = comment;
  const heading = `${out.paint("cyan", line(placeText(comment)))}  ${line(author)}${remark}`;
  return lines(heading, `  > ${line(code)}`, block(message, "  | "));
}

export function lineCommentsText({ line_comments: comments, commit }: Review, cli: Cli): string | null {
  if (comments.length === 0) return null;
  return lines(
    cli.out.paint("bold", `${plural(comments.length, "comment")} on lines of the diff`),
    comments.map((comment) => commentText(comment, cli, comment.commit === commit ? "" : ", on an earlier commit")),
  );
}

export const annotatedText = (comment: LineComment, cli: Cli): string =>
  `${commentText(comment, cli)}\nThe agent gets it when the work is sent back.`;
