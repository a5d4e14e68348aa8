import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, asAssignee, optional, several, shortText, taskId } from "../input/fields.ts";
import type { Card } from "../model/content.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { Criterion, Task } from "../model/task.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import { checkItems } from "../tasks/inputs.ts";
import { nameOf } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";
import { readsTask } from "./read-tasks.ts";
import { CHANGES_TASK } from "./status.ts";

type Criteria = NonNullable<Card["criteria"]>;

/** A criterion with its place on the task. */
export interface NumberedCriterion extends Criterion {
  /** Its place, from 1. */
  number: number;
}

/** A task's acceptance criteria. */
export interface CriteriaList {
  /** The criteria, in order. */
  criteria: NumberedCriterion[];
}

const ifText = () => optional(z.string(), "Refuse unless the criterion has this text, since numbers shift");

/** A task's criteria, once those that `numbers` name are known to be there. */
function criteriaWith(view: ProjectView, task: TaskSummary, numbers: number[], text: string | undefined): Criteria {
  const criteria = task.card.criteria ?? [];
  const missing = numbers.find((number) => number > criteria.length);
  if (missing) {
    fail("NOT_FOUND", `${nameOf(view, task)} has no criterion ${missing}: it has ${criteria.length || "none"}.`);
  }
  if (text !== undefined && numbers.some((number) => criteria[number - 1]?.text !== text)) {
    fail("VERSION_CONFLICT", `The criteria of ${nameOf(view, task)} have changed. Look at them and try again.`);
  }
  return criteria;
}

function byNumber(description: string, change: (criteria: Criteria, chosen: (index: number) => boolean) => Criteria) {
  return operation({
    description,
    ...CHANGES_TASK,
    args: ["id", "number"],
    input: () => ({
      id: taskId(),
      number: about(several(z.int().check(z.gte(1))), "Which criteria, counting from 1"),
      ifText: ifText(),
      asAssignee: asAssignee(),
    }),
    run: ({ ifText, ...input }, context): Promise<Task> =>
      changeTasks(context, input, (task, view) => {
        const criteria = criteriaWith(view, task, input.number, ifText);
        return { set: { criteria: change(criteria, (index) => input.number.includes(index + 1)) } };
      }) as Promise<Task>,
  });
}

function tick(description: string, done: boolean) {
  return byNumber(description, (criteria, chosen) =>
    criteria.map((criterion, index) => (chosen(index) ? { ...criterion, done } : criterion)),
  );
}

export const criteriaOperations = {
  "tasks.criteria.list": readsTask(
    "List a task's acceptance criteria",
    async (_view, { card: { criteria = [] } }): Promise<CriteriaList> => ({
      criteria: criteria.map(({ text, done }, index) => ({ number: index + 1, text, done })),
    }),
  ),
  "tasks.criteria.add": operation({
    description: "Add acceptance criteria to a task",
    ...CHANGES_TASK,
    args: ["id", "text"],
    input: () => ({
      id: taskId(),
      text: about(several(shortText("criterion")), "What must be true"),
      asAssignee: asAssignee(),
    }),
    run: (input, context): Promise<Task> =>
      changeTasks(context, input, ({ card: { criteria = [] } }) => {
        const added = [...new Set(input.text)].filter((text) => !criteria.some((own) => own.text === text));
        checkItems("criteria", criteria.length + added.length);
        return { set: { criteria: [...criteria, ...added.map((text) => ({ text, done: false }))] } };
      }) as Promise<Task>,
  }),
  "tasks.criteria.edit": operation({
    description: "Change the text of an acceptance criterion. It keeps its place and its tick",
    ...CHANGES_TASK,
    args: ["id", "number", "text"],
    input: () => ({
      id: taskId(),
      number: about(z.int().check(z.gte(1)), "Which criterion, counting from 1"),
      text: about(shortText("criterion"), "What must be true"),
      ifText: ifText(),
      asAssignee: asAssignee(),
    }),
    run: ({ number, text, ifText, ...input }, context): Promise<Task> =>
      changeTasks(context, input, (task, view) => {
        const criteria = criteriaWith(view, task, [number], ifText);
        const twin = criteria.findIndex((own, index) => own.text === text && index + 1 !== number);
        if (twin >= 0) fail("ALREADY_EXISTS", `Criterion ${twin + 1} of ${nameOf(view, task)} says that already.`);
        return { set: { criteria: criteria.map((own, index) => (index + 1 === number ? { ...own, text } : own)) } };
      }) as Promise<Task>,
  }),
  "tasks.criteria.check": tick("Tick acceptance criteria", true),
  "tasks.criteria.uncheck": tick("Take the tick off acceptance criteria", false),
  "tasks.criteria.remove": byNumber("Remove acceptance criteria", (criteria, chosen) =>
    criteria.filter((_, index) => !chosen(index)),
  ),
};
