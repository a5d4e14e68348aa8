import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { rowKey } from "../rows.ts";
import { shortId } from "../tasks.ts";
import { PEOPLE } from "../vocabulary.ts";
import { type Rule, requireBase } from "./rule.ts";
import { liveTask, storedTask } from "./tasks.ts";

const common = { roles: PEOPLE, since: () => 2, reads: ({ task }: { task: string }) => [rowKey.task(task)] };

/** It erases nothing, so a comment that its author has not seen is no reason to refuse it. */
export const trashTask: Rule<ChangeOf<"task.trash">> = {
  ...common,
  apply({ task, base }, judging) {
    const row = liveTask(task, judging);
    requireBase(base, row.version, shortId(row.number));
    const { commit, at, set } = judging;
    set(rowKey.task(task), { ...row, version: base + 1, updatedAt: commit.time, trashed: at[0] });
  },
};

export const restoreTask: Rule<ChangeOf<"task.restore">> = {
  ...common,
  content: true,
  apply({ task, base }, judging) {
    const { trashed, ...row } = storedTask(task, judging);
    if (!trashed) fail("INVALID_STATE", `${shortId(row.number)} is not in the trash.`);
    requireBase(base, row.version, shortId(row.number));
    const { commit, at, set } = judging;
    set(rowKey.task(task), { ...row, version: base + 1, updatedAt: commit.time, restored: at[0] });
  },
};
