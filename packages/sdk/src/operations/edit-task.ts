import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { count, labels, longText, optional, shortText, taskIds } from "../input/fields.ts";
import { mergeCard, mergeText } from "../model/merge.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import { labelKey } from "../model/words.ts";
import { parseAi, resolveAssignee } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks, type TaskEdit } from "../tasks/change-tasks.ts";
import { eligibleAgent } from "../tasks/eligibility.ts";
import { cardPatch, checkItems, taskFields } from "../tasks/inputs.ts";
import { requireReplaceable, verifyExternalChat } from "../tasks/links.ts";
import { metadataChanges } from "../tasks/metadata.ts";
import { nameOf } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";
import { CHANGES_TASK } from "./status.ts";

const NOT_EDITS = ["id", "project", "asAssignee", "deliveryId", "ifVersion", "descriptionBase"];

export const editTask = operation({
  description: "Change the fields of one or more tasks",
  ...CHANGES_TASK,
  input: () => ({
    id: taskIds(),
    ...taskFields(),
    title: optional(shortText("title"), "What is to be done"),
    labels: labels("Replace all of its labels"),
    addLabels: labels("Labels to add"),
    removeLabels: labels("Labels to take off"),
    pullRequest: optional(z.nullable(shortText("pull request's address")), "Its pull request's URL, or none"),
    branch: optional(z.nullable(shortText("branch", 255)), "The branch that holds a person's work on it, or none"),
    descriptionBase: optional(
      longText("description", { blank: true }),
      "The description that yours started from. Changes made since are merged in, and a clash is refused",
    ),
    ifVersion: count("Refuse unless the task is still at this version"),
  }),
  async run(input, context): Promise<OneOrMany<Task>> {
    if (Object.entries(input).every(([name, value]) => value === undefined || NOT_EDITS.includes(name))) {
      fail("USAGE", "Nothing to change. Give a field, such as a title, a priority or a label to add.");
    }
    const chat = input.externalChat;
    const link = chat === undefined ? undefined : await verifyExternalChat(context.session, chat);
    const namesCode = input.pullRequest !== undefined || input.branch !== undefined;
    const code = namesCode ? (await import("../tasks/code-links.ts")).codeLinks(input) : {};
    const editFor = async (task: TaskSummary, view: ProjectView): Promise<TaskEdit> => {
      if (link) requireReplaceable(task.card.link, nameOf(view, task));
      const set = { ...(await cardPatch(view, input, task, context.session.now())), ...code, link };
      const assignee = input.assign === undefined ? undefined : await resolveAssignee(view, input.assign);
      // Naming an assignee turns auto-claim off, unless it is asked for with an AI, which a runner can start.
      if (assignee) set.autoClaim = "ai" in assignee && !!input.autoClaim;
      const unwanted = new Set(input.removeLabels?.map(labelKey));
      const remove = { labels: (set.labels ?? task.card.labels)?.filter((label) => unwanted.has(labelKey(label))) };
      const edit = { set, add: { labels: input.addLabels }, remove };
      checkItems("labels", mergeCard(task.card, edit).labels?.length ?? 0);
      const to = input.description;
      const from = to === undefined ? "" : await view.description(task.id);
      const merged = to === undefined ? undefined : await mergeText(from, { from: input.descriptionBase ?? from, to });
      if (merged?.collided) {
        fail("VERSION_CONFLICT", `Someone has changed the same lines of the description of ${nameOf(view, task)}.`);
      }
      const base = input.descriptionBase;
      const isStale = to && base && base !== from;
      return {
        ...edit,
        note: isStale
          ? await (await import("../writes/lineage.ts")).withStart(view, { task: task.id }, "description", base)
          : undefined,
        status: input.status,
        metadata: await metadataChanges(view, input.metadata, task.id, context.caller),
        assignee,
        description: merged && { from, to: merged.text },
      };
    };
    return changeTasks(context, input, editFor, {
      grant: await eligibleAgent(context.session, parseAi(input.assign ?? "")),
    });
  },
});
