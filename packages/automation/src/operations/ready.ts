import { operation, readyListing, type TaskListItem } from "@openmates/sdk";
import type { ReadyTasks } from "../results/computers.ts";

/** The SDK's listing, which here also says what is meant for an agent that no runner will start. */
export const ready = operation({
  ...readyListing,
  async run(input, context): Promise<ReadyTasks> {
    const tasks: TaskListItem[] = [];
    const meant: string[] = [];
    const onTasks = (batch: TaskListItem[]): void => {
      for (const task of batch) if (task.auto_claim || task.assignee_identity) meant.push(task.task_id);
      if (context.onTasks) context.onTasks(batch);
      else tasks.push(...batch);
    };
    const found = { ...(await readyListing.run(input, { ...context, onTasks })), tasks };
    // An agent that asks what is ready is about to pick something up itself.
    if (meant.length === 0 || context.caller || input.allProjects) return found;
    const { unattendedAmong } = await import("../runs/status.ts");
    return { ...found, unattended: await unattendedAmong(await context.project(), meant) };
  },
});
