import { assignedAccount, fail, isClosed, isPerson } from "@openmates/protocol";
import * as z from "zod/mini";
import { optional } from "../input/fields.ts";
import { resolveAssignee, roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import { nameOf } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";
import { moveFields } from "./status.ts";

async function resolveReviewer(view: ProjectView, typed: string): Promise<string | null> {
  const assignee = await resolveAssignee(view, typed);
  const account = assignedAccount(assignee);
  if (assignee && !(account && isPerson(await roleOf(view, account))))
    fail("USAGE", `"${typed}" cannot review. Name an owner or a member.`);
  return account ?? null;
}

export const reviewOperations = {
  "tasks.submit": operation({
    description: "Hand finished work in for a person's approval",
    access: "write",
    agentShell: ["id", "message", "asAssignee"],
    args: ["id"],
    envelope: "task",
    input: () => ({
      ...moveFields(),
      reviewer: optional(z.string(), "Ask this member, or none. Their approval then merges on your computer"),
    }),
    run: ({ reviewer, ...input }, context) =>
      changeTasks(context, input, async (task, view) => {
        if (isClosed(task.status))
          fail("INVALID_STATE", `${nameOf(view, task)} is ${task.status}. To work on it again, reopen it first.`);
        const set = reviewer === undefined ? undefined : { reviewer: await resolveReviewer(view, reviewer) };
        return { status: "awaiting_approval", message: input.message, set };
      }),
  }),
};
