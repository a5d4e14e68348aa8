import { AI_NAMES, type Context, fail, type GrantedAi, OpenMatesError, sdkOperations, type Task } from "@openmates/sdk";
import { driverOf } from "../registry/load.ts";

export async function createFirstTask(context: Context, ai: GrantedAi, folder: string): Promise<Task> {
  const title = `Connect ${AI_NAMES[ai]} to the board`;
  const prompt = "This thread connects you to the user's openmates task board. Reply with: Connected.";
  const own = context.caller?.ai === ai ? context.caller.thread : undefined;
  const thread = own ?? (await (await driverOf(context, ai)).startThread({ folder, prompt, title })).id;
  const task = await sdkOperations["tasks.create"].run(
    {
      title,
      description: `Made by setup from a ${AI_NAMES[ai]} thread, so that you can assign tasks to it. It needs nothing more.`,
      // Only a person can finish a task, and it must leave nobody anything to approve.
      status: context.caller ? "cancelled" : "in_progress",
      assign: ai,
      externalChat: `${ai}:${thread}`,
      asAssignee: true,
    },
    context,
  );
  return context.caller ? task : ((await sdkOperations["tasks.done"].run({ id: task.task_id }, context)) as Task);
}

export function afterSetup(error: unknown): never {
  if (!(error instanceof OpenMatesError)) throw error;
  return fail(error.code, `The files are set up, but there is no first task yet. ${error.message}`, error.data);
}
