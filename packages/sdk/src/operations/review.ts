import { assignedAccount, fail, isClosed, isPerson } from "@openmates/protocol";
import * as z from "zod/mini";
import { optional } from "../input/fields.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import { resolveAssignee, roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import { presentTask } from "../tasks/present.ts";
import { nameOf, resolveTasks } from "../tasks/resolve.ts";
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
    description: "Hand finished work in for a person's approval, or the commits that were added to a run's branch",
    access: "write",
    agentShell: ["id", "message", "asAssignee"],
    args: ["id"],
    envelope: "task",
    input: () => ({
      ...moveFields(),
      reviewer: optional(z.string(), "Ask this member, or none. Their approval then merges on your computer"),
    }),
    async run({ reviewer, ...input }, context): Promise<OneOrMany<Task>> {
      const ran = new Set<string>();
      const submitted = await changeTasks(context, input, async (task, view) => {
        if (isClosed(task.status))
          fail("INVALID_STATE", `${nameOf(view, task)} is ${task.status}. To work on it again, reopen it first.`);
        if (task.card.ran) ran.add(task.id);
        const set = reviewer === undefined ? undefined : { reviewer: await resolveReviewer(view, reviewer) };
        return { status: "awaiting_approval", message: input.message, set };
      });
      // Those commits are shown to every member on a person's word only.
      if (ran.size === 0 || context.caller || input.asAssignee) return submitted;
      for (const task of ran) await context.session.services.handInAgain?.(context, task, reviewer !== undefined);
      return (await context.project()).readLocal(async (view) => {
        const tasks: Task[] = [];
        for (const task of await resolveTasks(view, input.id)) tasks.push(await presentTask(view, task));
        return typeof input.id === "string" ? (tasks[0] as Task) : tasks;
      });
    },
  }),
};
