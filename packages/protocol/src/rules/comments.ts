import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { rowKey } from "../rows.ts";
import { PEOPLE } from "../vocabulary.ts";
import { type Rule, WRITERS } from "./rule.ts";
import { liveTask } from "./tasks.ts";

function reads({ task, comment }: { task: string; comment: string }): string[] {
  return [rowKey.task(task), rowKey.comment(task, comment)];
}

export const addComment: Rule<ChangeOf<"comment.add">> = {
  roles: WRITERS,
  content: true,
  reads,
  apply({ task, comment }, judging) {
    liveTask(task, judging);
    const key = rowKey.comment(task, comment);
    if (judging.get(key)) fail("ALREADY_EXISTS", `The id ${comment} has been used.`);
    judging.set(key, { account: judging.commit.account, at: judging.at, deleted: false });
    judging.set(rowKey.discussion(task), judging.at[0]);
  },
};

export const deleteComment: Rule<ChangeOf<"comment.delete">> = {
  roles: PEOPLE,
  reads,
  apply({ task, comment }, judging) {
    liveTask(task, judging);
    const key = rowKey.comment(task, comment);
    const row = judging.get(key);
    if (!row || row.deleted) fail("ENTRY_NOT_FOUND", `There is no comment ${comment}. It may have been deleted.`);
    if (row.account !== judging.commit.account && judging.author.role !== "owner") {
      fail("FORBIDDEN", "Only its author or an owner can delete a comment.");
    }
    judging.set(key, { ...row, deleted: true });
    judging.set(rowKey.discussion(task), judging.at[0]);
  },
};
