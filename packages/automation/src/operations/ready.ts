import { operation, type ReadyList, readyListing, type TaskListItem } from "@openmates/sdk";
import type { RunnerStatus } from "../results/computers.ts";

/** The tasks that can start now, and those among them that no runner will start. */
export type Ready = ReadyList & Partial<Pick<RunnerStatus, "unattended">>;

/** `tasks.ready`, which also says what is meant for an agent that no runner will start. */
export const ready = operation({
  ...readyListing,
  async run(input, context): Promise<Ready> {
    const tasks: TaskListItem[] = [];
    const meant: string[] = [];
    const onTasks = (batch: TaskListItem[]): void => {
      for (const task of batch) if (task.auto_claim || task.assignee_identity) meant.push(task.task_id);
      if (context.onTasks) context.onTasks(batch);
      else tasks.push(...batch);
    };
    const found = { ...(await readyListing.run(input, { ...context, onTasks })), tasks };
    // An agent that asks what is ready is about to pick something up itself.
    if (meant.length === 0 || context.caller) return found;
    const { unattendedAmong } = await import("../runs/status.ts");
    return { ...found, unattended: await unattendedAmong(await context.project(), meant) };
  },
});
