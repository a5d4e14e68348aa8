import { changeTasks, hasCode, needsGrant, type Operation, sdkOperations, verifyLink } from "@openmates/sdk";

const claim = sdkOperations["tasks.claim"];

/** Also links the claimant's thread, so that the task shows what it is doing and can resume it. */
export const claimAndLink: Operation = {
  ...claim,
  async run(input: Parameters<typeof claim.run>[0], context) {
    const task = await claim.run(input, context);
    const { caller, session } = context;
    if (!caller?.thread || !needsGrant(caller.ai) || task.external_chat?.provider === "opencode") return task;
    const id = task.task_id;
    try {
      const link = await verifyLink(session, caller.ai, caller.thread);
      // The task may have been freed while the agent was asked.
      await changeTasks(context, { id }, ({ card }) => ({ set: card.claimThread === caller.thread ? { link } : {} }));
    } catch (error) {
      if (!hasCode(error, "THREAD_NOT_FOUND", "AGENT_UNAVAILABLE", "AGENT_FAILED")) throw error;
      session.notify("info", `The task is yours, but your thread is not linked to it. ${error.message}`);
    }
    return task;
  },
};
