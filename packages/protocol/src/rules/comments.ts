import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { type CommentRow, rowKey } from "../rows.ts";
import { PEOPLE } from "../vocabulary.ts";
import { type Judging, type Rule, requireBase, WRITERS } from "./rule.ts";
import { liveTask } from "./tasks.ts";

function reads({ task, comment }: { task: string; comment: string }): string[] {
  return [rowKey.task(task), rowKey.comment(task, comment)];
}

function liveComment(task: string, comment: string, judging: Judging): CommentRow {
  liveTask(task, judging);
  const row = judging.get(rowKey.comment(task, comment));
  if (!row || row.deleted) fail("ENTRY_NOT_FOUND", `There is no comment ${comment}. It may have been deleted.`);
  return row;
}

export const addComment: Rule<ChangeOf<"comment.add">> = {
  roles: WRITERS,
  content: true,
  reads,
  apply({ task, comment, actor }, judging) {
    liveTask(task, judging);
    const key = rowKey.comment(task, comment);
    if (judging.get(key)) fail("ALREADY_EXISTS", `The id ${comment} has been used.`);
    const byAi = actor && judging.log.rules > 1 && { ai: actor };
    judging.set(key, { account: judging.commit.account, at: judging.at, deleted: false, ...byAi });
    judging.set(rowKey.discussion(task), judging.at[0]);
  },
};

export const editComment: Rule<ChangeOf<"comment.edit">> = {
  roles: WRITERS,
  since: () => 2,
  content: true,
  reads,
  apply({ task, comment, base, actor }, judging) {
    const row = liveComment(task, comment, judging);
    if (row.account !== judging.commit.account) fail("FORBIDDEN", "Only its author can edit a comment.");
    if (actor && actor !== row.ai) fail("FORBIDDEN", "An AI can edit only its own comments.");
    requireBase(base, row.version ?? 1, "The comment");
    judging.set(rowKey.comment(task, comment), { ...row, version: base + 1 });
    judging.set(rowKey.discussion(task), judging.at[0]);
  },
};

export const deleteComment: Rule<ChangeOf<"comment.delete">> = {
  roles: PEOPLE,
  reads,
  apply({ task, comment }, judging) {
    const row = liveComment(task, comment, judging);
    if (row.account !== judging.commit.account && judging.author.role !== "owner") {
      fail("FORBIDDEN", "Only its author or an owner can delete a comment.");
    }
    judging.set(rowKey.comment(task, comment), { ...row, deleted: true });
    judging.set(rowKey.discussion(task), judging.at[0]);
  },
};
