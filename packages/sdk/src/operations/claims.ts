import { AI_NAMES, assignedAccount, fail, isClosed, subjectOf } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { changeTasks, editIntents } from "../tasks/change-tasks.ts";
import { memberName } from "../tasks/people.ts";
import { presentTask } from "../tasks/present.ts";
import { nameOf, resolveTask } from "../tasks/resolve.ts";
import type { TaskSummary } from "../tasks/summary.ts";
import { asAssignee, taskId } from "./fields.ts";
import { operation } from "./operation.ts";
import { moveFields } from "./status.ts";

async function requireFree(view: Replica, task: TaskSummary): Promise<void> {
  const { claim } = task;
  const name = nameOf(view, task);
  if (claim) {
    const member = await memberName(view, claim.account);
    const holder = claim.ai ? `${AI_NAMES[claim.ai]} (for ${member})` : member;
    fail("ALREADY_CLAIMED", `${name} is already claimed by ${holder}. To free it: openmates tasks release ${name}`);
  }
  const account = assignedAccount(task.assignee);
  if (account && account !== view.account && !isClosed(task.status)) {
    fail("ALREADY_CLAIMED", `${name} is assigned to ${await memberName(view, account)}. Reassign it to take it over.`);
  }
}

export const claimOperations = {
  "tasks.claim": operation({
    description: "Take a task and start it. Of all who try at once, exactly one gets it",
    access: "write",
    args: ["id"],
    envelope: "task",
    input: () => ({ id: taskId(), asAssignee: asAssignee() }),
    async run({ id, asAssignee }, { project, caller }) {
      return (await project()).write({
        queue: false,
        async plan(view, newId) {
          const task = await resolveTask(view, id);
          await requireFree(view, task);
          const edit = {
            action: "claim",
            status: "in_progress",
            set: { claimThread: caller?.thread ?? null },
          } as const;
          return editIntents(view, task, edit, { caller, asAssignee, newId });
        },
        async result(view, changes) {
          const claimed = changes.filter(({ type }) => type === "task.update").map(subjectOf);
          return presentTask(view, await resolveTask(view, claimed[0] as string));
        },
      });
    },
  }),
  "tasks.release": operation({
    description: "Give claimed tasks back, to todo",
    access: "write",
    args: ["id"],
    envelope: "task",
    input: moveFields,
    run: (input, context) =>
      changeTasks(context, input, (task, view) => {
        if (isClosed(task.status)) {
          fail(
            "INVALID_STATE",
            `${nameOf(view, task)} is ${task.status}, so nobody holds it. To move it to todo, use reopen.`,
          );
        }
        const assignee = task.claim?.assigned ? null : undefined;
        return { status: "todo", assignee, set: { claimThread: null }, message: input.message };
      }),
  }),
};
