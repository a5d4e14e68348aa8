import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, asAssignee, optional, several, shortText, taskId } from "../input/fields.ts";
import type { Card } from "../model/content.ts";
import type { Criterion, Task } from "../model/task.ts";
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

function byNumber(description: string, change: (criteria: Criteria, chosen: (index: number) => boolean) => Criteria) {
  return operation({
    description,
    ...CHANGES_TASK,
    args: ["id", "number"],
    input: () => ({
      id: taskId(),
      number: about(several(z.int().check(z.gte(1))), "Which criteria, counting from 1"),
      ifText: optional(z.string(), "Refuse unless the criterion has this text, since numbers shift"),
      asAssignee: asAssignee(),
    }),
    run: ({ ifText, ...input }, context): Promise<Task> =>
      changeTasks(context, input, (task, view) => {
        const criteria = task.card.criteria ?? [];
        const missing = input.number.find((number) => number > criteria.length);
        if (missing) {
          fail("NOT_FOUND", `${nameOf(view, task)} has no criterion ${missing}: it has ${criteria.length || "none"}.`);
        }
        if (ifText !== undefined && input.number.some((number) => criteria[number - 1]?.text !== ifText)) {
          fail("VERSION_CONFLICT", `The criteria of ${nameOf(view, task)} have changed. Look at them and try again.`);
        }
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
  "tasks.criteria.check": tick("Tick acceptance criteria", true),
  "tasks.criteria.uncheck": tick("Take the tick off acceptance criteria", false),
  "tasks.criteria.remove": byNumber("Remove acceptance criteria", (criteria, chosen) =>
    criteria.filter((_, index) => !chosen(index)),
  ),
};
