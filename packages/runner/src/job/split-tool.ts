import type { Tool } from "@openmates/agents/tools";
import { splitOperations } from "@openmates/automation/operations/split";
import type { SplitResult } from "@openmates/automation/types";
import { displayId } from "@openmates/sdk";

const fields = ["id", "subtasks"];

export const splitTools: Record<string, Tool> = {
  split_task: {
    operation: splitOperations["tasks.split"],
    description: "Break a task that is too large into small subtasks for other runs to do. Then stop working on it",
    fields,
    scopedFields: fields,
    required: ["subtasks"],
    result: {
      async make(call) {
        const { split } = await call.run<SplitResult>();
        return { subtasks: split?.subtasks.map(({ wave, skill, ...task }) => ({ id: displayId(task), wave, skill })) };
      },
    },
  },
};
