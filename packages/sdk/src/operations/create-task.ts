import type { ChangeOf } from "@openmates/protocol";
import { attribute, statusFor } from "../tasks/actor.ts";
import { resolveAssignee } from "../tasks/people.ts";
import { presentTask } from "../tasks/present.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { compactCard } from "../writes/merge.ts";
import { about, shortText } from "./fields.ts";
import { operation } from "./operation.ts";
import { cardPatch, taskFields } from "./task-fields.ts";

export const createTask = operation({
  description: "Create a task",
  access: "write",
  args: [],
  envelope: "task",
  input: () => ({ title: about(shortText("title"), "What is to be done"), ...taskFields() }),
  async run(input, { session, project, caller }) {
    return (await project()).write({
      once: input.deliveryId === undefined ? undefined : ["create", input.deliveryId],
      async plan(view, newId) {
        const card = compactCard(await cardPatch(view, input, null, session.now()));
        const assignee = await resolveAssignee(view, input.assign ?? "unassigned");
        const by = attribute({ assignee, card }, caller, input);
        const status = await statusFor(view, null, input.status ?? "todo", by);
        return [{ type: "create", task: newId(), status, assignee, card, description: input.description, ...by }];
      },
      async result(view, changes) {
        const { task } = changes.find(({ type }) => type === "task.create") as ChangeOf<"task.create">;
        return presentTask(view, await resolveTask(view, task));
      },
    });
  },
});
