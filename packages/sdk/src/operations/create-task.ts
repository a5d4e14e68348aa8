import { assignedAccount, type ChangeOf, type GrantedAi, needsGrant } from "@openmates/protocol";
import { compactCard } from "../model/merge.ts";
import type { Task } from "../model/task.ts";
import { attribute, statusFor } from "../people/actor.ts";
import { SETTINGS } from "../people/records.ts";
import { parseAi, resolveAssignee } from "../people/roster.ts";
import type { Context } from "../project/context.ts";
import { eligibleAgent, grantIntents } from "../tasks/eligibility.ts";
import { cardPatch, type TaskFields, taskFields } from "../tasks/inputs.ts";
import { type ThreadLink, verifyExternalChat, verifyLink } from "../tasks/links.ts";
import { metadataChanges } from "../tasks/metadata.ts";
import { presentTask } from "../tasks/present.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";

/** The new task's verified thread, and the agent that the account may assign it to. */
async function linkAndGrant(
  { assign, asAssignee, externalChat }: TaskFields,
  context: Context,
): Promise<{ link: ThreadLink | null; grant: GrantedAi | undefined }> {
  const { session, caller } = context;
  const ai = parseAi(assign ?? "");
  const byAssignee = needsGrant(ai) && (caller?.certain ? caller.ai === ai : asAssignee);
  let link: ThreadLink | null = null;
  if (externalChat !== undefined) link = await verifyExternalChat(session, externalChat);
  else if (byAssignee && caller?.ai === ai && caller.thread) link = await verifyLink(session, ai, caller.thread);
  // This is the one way in which an account becomes eligible.
  return { link, grant: byAssignee && link?.provider === ai ? ai : await eligibleAgent(session, ai) };
}

export const createTask = operation({
  description: "Create a task",
  access: "write",
  envelope: "task",
  input: taskFields,
  async run(input, context): Promise<Task> {
    const { session, project, caller } = context;
    await session.requireSettledProject(input.project);
    const { link, grant } = await linkAndGrant(input, context);
    return (await project()).write({
      once: input.deliveryId === undefined ? undefined : ["create", input.deliveryId],
      async plan(view, newId) {
        const card = compactCard({ ...(await cardPatch(view, input, null, session.now())), link });
        const { parent, dependsOn = [] } = card;
        if (parent) await (await import("../tasks/graph.ts")).checkEdges(view, [{ task: null, parent, dependsOn }]);
        const assignee = await resolveAssignee(view, input.assign ?? "unassigned");
        if (assignedAccount(assignee)) delete card.autoClaim;
        const takesDefault = !assignee && input.autoClaim === undefined;
        if (takesDefault && (await SETTINGS.read(view, "project"))?.value.auto_claim) card.autoClaim = true;
        const by = attribute({ assignee, card }, caller, { ...input, finishing: input.status === "done" });
        const status = await statusFor(view, null, input.status ?? "todo", by);
        const metadata = await metadataChanges(view, input.metadata, null, caller);
        const body = metadata && { metadata };
        return [
          ...(await grantIntents(view, grant)),
          { type: "create", task: newId(), status, assignee, card, description: input.description, body, ...by },
        ];
      },
      async result(view, changes) {
        const { task } = changes.find(({ type }) => type === "task.create") as ChangeOf<"task.create">;
        return presentTask(view, await resolveTask(view, task));
      },
    });
  },
});
