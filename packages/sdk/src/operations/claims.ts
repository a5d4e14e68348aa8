import { AI_NAMES, assignedAccount, assignedAi, fail, HELD, isClosed, subjectOf, suggest } from "@openmates/protocol";
import * as z from "zod/mini";
import { asAssignee, deliveryId, flag, optional } from "../input/fields.ts";
import type { Caller } from "../model/caller.ts";
import type { TaskSummary } from "../model/summary.ts";
import { memberName } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { editIntents, type TaskEdit } from "../tasks/change-tasks.ts";
import { presentDetails, type TaskDetails } from "../tasks/details.ts";
import { type Filter, isOpenTo, prepareFilter, readyFields, readySelection } from "../tasks/filter.ts";
import { presentList } from "../tasks/present.ts";
import { nameOf, resolveTask } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";
import type { TaskList } from "./read-tasks.ts";
import { CHANGES_TASK, moveTo, suggestReopen } from "./status.ts";

async function requireFree(view: ProjectView, task: TaskSummary, caller: Caller | undefined): Promise<void> {
  const { claim } = task;
  const name = nameOf(view, task);
  if (claim) {
    const member = await memberName(view, claim.account);
    const holder = claim.ai ? `${AI_NAMES[claim.ai]} (for ${member})` : member;
    const advice = suggest("To free it", "tasks.release", { id: name });
    fail("ALREADY_CLAIMED", `${name} is already claimed by ${holder}.`, advice);
  }
  if (isClosed(task.status)) return;
  const refuse = (holder: string): never =>
    fail("ALREADY_CLAIMED", `${name} is assigned to ${holder}. Reassign it to take it over.`);
  const [account, ai] = [assignedAccount(task.assignee), assignedAi(task.assignee)];
  if (account && account !== view.account) refuse(await memberName(view, account));
  if (ai && caller?.certain && ai !== caller.ai) refuse(AI_NAMES[ai]);
}

const WIDEST_SPREAD = 64;

/**
 * @param racesLost - How often another claimant was quicker. From the second loss on, the choice is random among the
 * best few, and wider with each loss: if many claimants all went for the same task, only one could win at a time.
 */
async function bestReady(
  view: ProjectView,
  filter: Filter,
  now: number,
  caller: Caller | undefined,
  { asAssignee, racesLost }: { asAssignee?: boolean; racesLost: number },
): Promise<TaskSummary> {
  const { where: isReady, ...selection } = await readySelection(view, filter, now);
  const where = (task: TaskSummary): boolean =>
    isOpenTo(task.assignee, view.account, caller, asAssignee) && !!isReady?.(task);
  const limit = racesLost < 2 ? 1 : Math.min(2 ** racesLost, WIDEST_SPREAD);
  const best = await view.index.select({ ...selection, where, limit });
  if (best.length > 0) return best[Math.floor(Math.random() * best.length)] as TaskSummary;
  const { whyNotReady } = await import("../tasks/waves.ts");
  const { reasons, next } = await whyNotReady(view, now);
  return fail("NOTHING_READY", ["Nothing is ready to claim.", ...reasons].join(" "), { next });
}

export const claimOperations = {
  "tasks.claim": operation({
    description: "Take a task, or with no id the best ready one, and start it. Of all who try at once, one gets it",
    ...CHANGES_TASK,
    input: () => ({
      id: optional(z.string(), "A task. By default, the best ready one that is free or already yours"),
      ...readyFields(),
      asAssignee: asAssignee(),
      deliveryId: deliveryId(),
    }),
    async run({ id, asAssignee, deliveryId, ...filter }, { project, session, caller: detected }): Promise<TaskDetails> {
      // A free task has no assignee to act as, so there the flag means the AI whose thread this is.
      const caller = detected && asAssignee ? { ...detected, certain: true } : detected;
      let tries = 0;
      await prepareFilter(await project(), filter);
      if (id === undefined) await (await project()).attendDue();
      return (await project()).write({
        queue: false,
        once: deliveryId === undefined ? undefined : ["claim", deliveryId],
        async plan(view, newId) {
          const task =
            id === undefined
              ? await bestReady(view, filter, session.now(), caller, { asAssignee, racesLost: tries++ })
              : await resolveTask(view, id);
          const claimant = assignedAi(task.assignee) ? detected : caller;
          await requireFree(view, task, claimant);
          const claimThread = caller?.thread ?? null;
          const edit: TaskEdit = { action: "claim", status: "in_progress", set: { claimThread } };
          return editIntents(view, task, edit, { caller: claimant, asAssignee, newId });
        },
        async result(view, changes) {
          const claimed = changes.filter(({ type }) => type === "task.update").map(subjectOf);
          return presentDetails(view, await resolveTask(view, claimed[0] as string), session.now());
        },
      });
    },
  }),
  "tasks.claims": operation({
    description: "List claimed tasks, those whose claim has gone quiet first",
    access: "read",
    input: () => ({ quiet: flag("Only claims that have gone quiet") }),
    async run({ quiet }, { project, session }): Promise<TaskList> {
      return (await project()).read(async (view) => {
        const claimed = await view.select({ buckets: [...HELD], where: ({ claim }) => claim !== null });
        const tasks = await presentList(view, claimed, { now: session.now() });
        const silent = tasks.filter((task) => task.quiet_since);
        return { tasks: quiet ? silent : [...silent, ...tasks.filter((task) => !task.quiet_since)], complete: true };
      });
    },
  }),
  "tasks.release": moveTo("todo", "Give claimed tasks back, to todo", ({ status, claim }, name) => {
    if (isClosed(status)) suggestReopen(name, `is ${status}, so nobody holds it.`);
    return { assignee: claim?.assigned ? null : undefined, set: { claimThread: null } };
  }),
};
