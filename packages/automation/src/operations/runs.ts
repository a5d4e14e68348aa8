import {
  about,
  choice,
  count,
  date,
  flag,
  longText,
  namesTask,
  type OneOrMany,
  operation,
  optional,
  several,
  taskIds,
} from "@openmates/sdk";
import * as z from "zod/mini";
import type { RunnerStatus } from "../results/computers.ts";
import type { Insight } from "../results/insight.ts";
import type { RunList, RunLog, RunResult, RunsDeleted } from "../results/runs.ts";
import { LISTED_STATES } from "../states.ts";
import { agentField, messageField } from "./fields.ts";

const runId = () => namesTask(about(z.string(), "A run such as TASK-12.2, or a task for its newest run"));
const detach = () => flag("Only queue it, even if no runner is up on this computer");
const control = () => import("../runs/control.ts");

const decision = (type: "approve" | "deny", description: string) =>
  operation({
    description,
    agentShell: type === "deny" ? ["id", "hash"] : undefined,
    args: ["id"],
    input: () => ({
      id: runId(),
      hash: optional(z.string(), "The request's hash, or its start, as it was shown with the request"),
    }),
    run: async (input, context): Promise<RunResult> => (await control()).decide(type, input, context),
  });

const ending = (how: "finish" | "stop", description: string) =>
  operation({
    description,
    agentShell: ["id"],
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async (input, context): Promise<RunResult> => (await control())[how](input, context),
  });

export const runOperations = {
  "tasks.run": operation({
    description:
      "Have an agent work on tasks unattended. With no runner up on this computer, they run in the foreground",
    args: ["id"],
    input: () => ({
      id: taskIds(),
      agent: agentField("By default the task's agent, else the computer's"),
      model: optional(z.string(), "The agent's model"),
      skill: optional(z.string(), "A skill to work with"),
      on: optional(z.string(), "A computer's name or id. By default this one"),
      folder: optional(z.string(), "One of that computer's named folders"),
      continue: flag("Go on in the thread of the task's last run"),
      detach: detach(),
    }),
    run: async (input, context): Promise<OneOrMany<RunResult>> =>
      (await import("../runs/send.ts")).send(input, context),
  }),

  "runs.list": operation({
    description: "List runs, newest first",
    access: "read",
    input: () => ({
      task: namesTask(optional(z.string(), "Only this task's")),
      state: optional(several(choice("state", LISTED_STATES, { waiting_on_you: "waiting" })), "Only in this state"),
      open: flag("Only those that have not ended"),
      search: optional(z.string(), "Words that the task's title holds"),
      by: optional(z.string(), "The member who sent it or whose computer ran it, or me"),
      agent: agentField("Only this agent's"),
      limit: count("At most this many (default 50)"),
      all: flag("With no limit"),
    }),
    run: async (input, { project }): Promise<RunList> =>
      (await import("../runs/list.ts")).listRuns(await project(), input),
  }),
  "runs.show": operation({
    description: "Show a run, with any question or text that waits for you",
    access: "read",
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async ({ id }, context): Promise<RunResult> => (await import("../runs/present.ts")).showRequests(context, id),
  }),
  "runs.logs": operation({
    description: "Show what a run's agent said and did",
    access: "read",
    args: ["id"],
    input: () => ({
      id: runId(),
      follow: flag("Go on until the run ends"),
      offset: optional(z.int().check(z.gte(0)), "Start at an earlier answer's next_offset"),
      last: count("Skip ahead whenever more than this many characters are unread"),
    }),
    run: async (input, context): Promise<RunLog> => (await import("../runs/logs.ts")).showLog(input, context),
  }),
  "runs.approve": decision("approve", "Let the text or the command that a run asks about go ahead on your computer"),
  "runs.deny": decision("deny", "Refuse the text or the command that a run asks about"),
  "runs.steer": operation({
    description: "Tell a run's agent something now, which interrupts its current step",
    agentShell: ["id", "message", "queue"],
    args: ["id", "message"],
    input: () => ({
      id: runId(),
      message: messageField("What to tell it"),
      queue: flag("Let the current step end first"),
    }),
    run: async (input, context): Promise<RunResult> => (await control()).steer(input, context),
  }),
  "runs.answer": operation({
    description: "Answer a run's question, which resumes its thread",
    agentShell: ["id", "message", "hash"],
    args: ["id", "message"],
    input: () => ({
      id: runId(),
      message: messageField("The answer"),
      hash: optional(
        z.string(),
        "The hash of the question that you read. The answer is refused if the run now asks another",
      ),
    }),
    run: async (input, context): Promise<RunResult> => (await control()).answer(input, context),
  }),
  "runs.snooze": operation({
    description: "Take a run's question out of the inbox for a while, and put off its time-out",
    agentShell: ["id", "until"],
    args: ["id"],
    input: () => ({ id: runId(), until: optional(date(), "When it comes back (default: in a day)") }),
    run: async (input, context): Promise<RunResult> => (await control()).snooze(input, context),
  }),
  "runs.finish": ending("finish", "End a run's work now, and hand in what there is"),
  "runs.stop": ending("stop", "Stop a run. Its task goes back to todo, and its worktree stays"),
  "runs.retry": operation({
    description: "Run a task again as an earlier run did",
    args: ["id"],
    input: () => ({
      id: runId(),
      continue: flag("Go on in that run's thread"),
      message: optional(longText("message"), "What to tell the agent"),
      detach: detach(),
    }),
    run: async (input, context): Promise<RunResult> => (await import("../runs/send.ts")).retry(input, context),
  }),
  "runs.delete": operation({
    description: "Erase an ended run and its output",
    needsComputer: "erase a run",
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async (input, context): Promise<RunsDeleted> => (await control()).deleteRun(input, context),
  }),
  "runs.clear": operation({
    description: "Erase every ended run and its output",
    needsComputer: "erase a run",
    input: () => ({
      only: optional(several(z.string()), "Only those among these runs"),
      confirm: flag("Required, because this cannot be undone"),
    }),
    run: async (input, context): Promise<RunsDeleted> => (await control()).clearRuns(input, context),
  }),
  "runs.insight": operation({
    description: "Show runs, success rate, time and tokens for each agent and skill",
    access: "read",
    input: () => ({
      days: optional(z.int().check(z.gte(1), z.lte(36_500)), "Only runs sent in the last so many days"),
    }),
    run: async ({ days }, { project }): Promise<Insight> =>
      (await import("../insight/insight.ts")).insight(await project(), days),
  }),
  "runner.status": operation({
    description: "List the computers that run agents, and the ready work that none will pick up",
    access: "read",
    run: async (_, { project }): Promise<RunnerStatus> => (await import("../runs/status.ts")).status(await project()),
  }),
};
