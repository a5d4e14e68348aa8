import { about, changeTasks, flag, operation, optional, parseAgent, type Task, taskId } from "@openmates/sdk";
import * as z from "zod/mini";
import type { TaskBrief } from "../briefing/brief.ts";
import type { Priming } from "../briefing/prime.ts";
import type { SetupResult } from "../setup/run.ts";
import type { ResumeResult, TaskConnection } from "./connection.ts";
import type { WorkResult } from "./work.ts";

const agent = () => z.pipe(z.string(), z.transform(parseAgent));

export const linkOperations = {
  "tasks.connect": operation({
    description: "Link a task to a Codex or Claude Code thread on this computer",
    access: "write",
    args: ["id"],
    input: () => ({
      id: taskId(),
      thread: optional(z.string(), "The thread's UUID. Inside an agent, its own thread by default"),
      agent: optional(agent(), "codex or claude-code. By default the task's agent, else whichever has the thread"),
    }),
    run: async (input, context): Promise<TaskConnection> => (await import("./connection.ts")).connect(input, context),
  }),
  "tasks.connection": operation({
    description: "Show a task's linked thread and what it is doing",
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId(), quiet: flag("Do not warn if its status cannot be read on this computer") }),
    run: async (input, context): Promise<TaskConnection> =>
      (await import("./connection.ts")).readConnection(input, context),
  }),
  "tasks.disconnect": operation({
    description: "Take away a task's link. The thread itself stays",
    access: "write",
    args: ["id"],
    envelope: "task",
    input: () => ({ id: taskId() }),
    run: async (input, context): Promise<Task> =>
      (await changeTasks(context, input, () => ({ set: { link: null } }))) as Task,
  }),
  "tasks.resume": operation({
    description: "Open a task's linked thread in this terminal, without sending a prompt",
    agentShell: ["id"],
    args: ["id"],
    input: () => ({ id: taskId() }),
    run: async ({ id }, context): Promise<ResumeResult> => (await import("./connection.ts")).resume(id, context),
  }),
  "tasks.work": operation({
    description: "Claim a task and open an agent on it in this terminal",
    agentShell: ["id", "agent"],
    args: ["id"],
    input: () => ({
      id: taskId(),
      agent: optional(agent(), "codex or claude-code. By default the task's agent, else the one that is installed"),
    }),
    run: async (input, context): Promise<WorkResult> => (await import("./work.ts")).work(input, context),
  }),
  "tasks.brief": operation({
    description: "Write out a task with its criteria and discussion, to paste into any AI",
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId() }),
    run: async ({ id }, context): Promise<TaskBrief> => ({
      brief: await (await import("../briefing/brief.ts")).writeBrief(context, id),
    }),
  }),
  prime: operation({
    description: "Show what an agent needs when it starts: its tasks, new answers, and what is ready",
    access: "read",
    input: () => ({ agent: optional(agent(), "codex or claude-code. By default the one that runs this, else you") }),
    run: async (input, context): Promise<Priming> => (await import("../briefing/prime.ts")).prime(input.agent, context),
  }),
  setup: operation({
    description: "Give Codex or Claude Code this repository's board: a project link, the MCP server and instructions",
    agentShell: ["agent"],
    args: ["agent"],
    input: () => ({
      agent: about(agent(), "codex or claude-code"),
      yes: flag("Make the changes. Without it they are only shown"),
      remove: flag("Take the MCP server and the instructions out again"),
      firstTask: flag("Also create a task from a new thread, which costs one model call and lets you assign to it"),
    }),
    run: async (input, context): Promise<SetupResult> => (await import("../setup/run.ts")).setUp(input, context),
  }),
};
