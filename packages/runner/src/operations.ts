import {
  about,
  choice,
  count,
  fail,
  flag,
  longText,
  normalWord,
  type OneOrMany,
  operation,
  optional,
  parseInstant,
  parseRunnable,
  sdkOperations,
  several,
  shortText,
  type Task,
  taskId,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { inbox } from "./inbox.ts";
import { insightOperations } from "./insight/operations.ts";
import { memoryOperations } from "./memory/operations.ts";
import { ready } from "./ready.ts";
import { scheduleOperations } from "./schedules/operations.ts";
import { skillOperations } from "./skills/operations.ts";
import { splitOperations } from "./split/operations.ts";
import { RUN_STATES } from "./states.ts";
import type { Review, Run, RunList, RunLog, RunnerStatus } from "./types.ts";

const runId = () => about(z.string(), "A run such as TASK-12.2, or a task for its newest run");
const agent = (description: string) => optional(z.pipe(z.string(), z.transform(parseRunnable)), description);
const message = (description: string) => about(longText("message"), description);
const detach = () => flag("Only queue it, even if no runner is up on this computer");
const text = (description: string) => optional(z.string().check(z.maxLength(10_000)), description);
const stack = () => flag("Start a task on the branches of dependencies that await review");
const service = () => import("./computer/service.ts");
const control = () => import("./runs/control.ts");
const configuration = () => import("./computer/configure.ts");

const decision = (type: "approve" | "deny", description: string) =>
  operation({
    description,
    access: "person",
    agentShell: type === "deny" ? ["id", "hash"] : undefined,
    args: ["id"],
    input: () => ({
      id: runId(),
      hash: optional(z.string(), "The request's hash, or its start, as runs show prints it"),
    }),
    run: async (input, context) => (await control()).decide(type, input, context),
  });

const trust = (trusted: boolean, description: string) =>
  operation({
    description,
    access: "person",
    agentShell: trusted ? undefined : ["member", "all", "origin", "merge"],
    args: ["member"],
    input: () => ({
      member: optional(z.string(), "A member's name"),
      all: flag("Every member, now and later"),
      merge: flag("Only the member's approvals of work, which this computer then merges. Not their text"),
      origin: optional(
        z.pipe(shortText("origin"), z.transform(normalWord)),
        "Text that a trusted member brought in from this source, such as import or agent",
      ),
    }),
    run: async (input, context) => (await configuration()).setTrust(input, trusted, context),
  });

const { "tasks.approve": plainApprove, "tasks.reject": plainReject } = sdkOperations;

export const runnerOperations = {
  ...memoryOperations,
  ...scheduleOperations,
  ...skillOperations,
  ...splitOperations,
  ...insightOperations,
  "tasks.run": operation({
    description:
      "Have an agent work on a task unattended. With no runner up on this computer, it runs in the foreground",
    access: "person",
    args: ["id"],
    input: () => ({
      id: taskId(),
      agent: agent("One from agents list. By default the task's agent, else the computer's"),
      model: optional(z.string(), "The agent's model"),
      skill: optional(z.string(), "A skill to work with"),
      on: optional(z.string(), "A computer from runner status. By default this one"),
      folder: optional(z.string(), "One of that computer's named folders"),
      continue: flag("Go on in the thread of the task's last run"),
      detach: detach(),
    }),
    run: async (input, context): Promise<{ run: Run }> => (await import("./runs/send.ts")).send(input, context),
  }),
  "tasks.review": operation({
    description: "Show submitted work: its verification report, its changes and the check's output",
    access: "person",
    agentShell: ["id", "diff", "retry", "also"],
    args: ["id"],
    input: () => ({
      id: taskId(),
      diff: flag("Include the whole diff"),
      retry: flag("Make the report again"),
      also: optional(several(z.string()), "With --retry, another task whose report to make"),
    }),
    run: async (input, context): Promise<Review> => (await import("./review/show.ts")).review(input, context),
  }),
  "tasks.approve": operation({
    ...plainApprove,
    description: "Accept submitted work. A run's work is merged, and that finishes the task",
    input: () => ({
      ...plainApprove.input(),
      commit: optional(z.string(), "Refuse unless this is the commit to merge"),
      skipMerge: flag("Finish the task and leave its branch unmerged"),
    }),
    run: async (input, context): Promise<OneOrMany<Task>> =>
      (await import("./review/verdicts.ts")).approve(input, context),
  }),
  "tasks.publish": operation({
    description: "Push a run's work and open its pull request before approval. Its title and summary go unencrypted",
    access: "person",
    args: ["id"],
    input: () => ({ id: taskId(), commit: optional(z.string(), "Refuse unless this is the commit to push") }),
    run: async (input, context): Promise<Review> =>
      (await import("./review/orders.ts")).orderPublishing(input, context),
  }),
  "tasks.include": operation({
    description: "Add a file that was left out to a run's work, which makes a new commit to review",
    access: "person",
    args: ["id", "file"],
    input: () => ({
      id: taskId(),
      file: about(several(z.string()), "A path that the review names as left out"),
      commit: optional(z.string(), "Refuse unless this is the commit to add it to"),
    }),
    run: async (input, context): Promise<Review> => (await import("./review/orders.ts")).orderIncluding(input, context),
  }),
  "tasks.reject": operation({
    ...plainReject,
    run: async (input, context): Promise<OneOrMany<Task>> =>
      (await import("./review/verdicts.ts")).reject(input, context),
  }),
  "tasks.ready": ready,
  inbox,
  "runs.list": operation({
    description: "List runs, newest first",
    access: "read",
    args: [],
    input: () => ({
      task: optional(z.string(), "Only this task's"),
      state: optional(several(choice("state", RUN_STATES, { waiting_on_you: "waiting" })), "Only in this state"),
      open: flag("Only those that have not ended"),
      search: optional(z.string(), "Words that the task's title holds"),
      by: optional(z.string(), "The member who sent it or whose computer ran it, or me"),
      agent: agent("Only this agent's"),
      limit: count("At most this many (default 50)"),
      all: flag("With no limit"),
    }),
    run: async (input, { project }): Promise<RunList> =>
      (await import("./runs/list.ts")).listRuns(await project(), input),
  }),
  "runs.show": operation({
    description: "Show a run, with any question or text that waits for you",
    access: "read",
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async ({ id }, context): Promise<{ run: Run }> =>
      (await import("./runs/present.ts")).showRequests(context, id),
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
    run: async (input, context): Promise<RunLog> => (await import("./runs/logs.ts")).showLog(input, context),
  }),
  "runs.approve": decision("approve", "Let the text or the command that a run asks about go ahead on your computer"),
  "runs.deny": decision("deny", "Refuse the text or the command that a run asks about"),
  "runs.steer": operation({
    description: "Tell a run's agent something now, which interrupts its current step",
    access: "person",
    agentShell: ["id", "message", "queue"],
    args: ["id", "message"],
    input: () => ({ id: runId(), message: message("What to tell it"), queue: flag("Let the current step end first") }),
    run: async (input, context) => (await control()).steer(input, context),
  }),
  "runs.answer": operation({
    description: "Answer a run's question, which resumes its thread",
    access: "person",
    agentShell: ["id", "message"],
    args: ["id", "message"],
    input: () => ({ id: runId(), message: message("The answer") }),
    run: async (input, context) => (await control()).answer(input, context),
  }),
  "runs.snooze": operation({
    description: "Take a run's question out of the inbox for a while, and put off its time-out",
    access: "person",
    agentShell: ["id", "until"],
    args: ["id"],
    input: () => ({
      id: runId(),
      until: optional(z.union([z.string(), z.int()]), "When it comes back (default: in a day)"),
    }),
    async run({ id, until }, context) {
      const now = context.session.now();
      return (await control()).snooze({ id, until: await parseInstant(until ?? now + 86_400, now) }, context);
    },
  }),
  "runs.finish": operation({
    description: "End a run's work now, and hand in what there is",
    access: "person",
    agentShell: ["id"],
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async (input, context) => (await control()).finish(input, context),
  }),
  "runs.stop": operation({
    description: "Stop a run. Its task goes back to todo, and its worktree stays",
    access: "person",
    agentShell: ["id"],
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async (input, context) => (await control()).stop(input, context),
  }),
  "runs.retry": operation({
    description: "Run a task again as an earlier run did",
    access: "person",
    args: ["id"],
    input: () => ({
      id: runId(),
      continue: flag("Go on in that run's thread"),
      message: optional(longText("message"), "What to tell the agent"),
      detach: detach(),
    }),
    run: async (input, context): Promise<{ run: Run }> => (await import("./runs/send.ts")).retry(input, context),
  }),
  "runs.delete": operation({
    description: "Erase an ended run and its output",
    access: "person",
    args: ["id"],
    input: () => ({ id: runId() }),
    run: async (input, context) => (await control()).deleteRun(input, context),
  }),
  "runs.clear": operation({
    description: "Erase every ended run and its output",
    access: "person",
    args: [],
    input: () => ({ confirm: flag("Required, because this cannot be undone") }),
    run: async (input, context) => (await control()).clearRuns(input, context),
  }),
  "runner.start": operation({
    description: "Let agents work on this computer unattended, until the runner is stopped",
    access: "person",
    args: [],
    input: () => ({ stack: stack(), background: flag("Start it as a process of its own, and return") }),
    async run(input, context): Promise<{ pid: number | null }> {
      if (input.background) return (await service()).startInBackground(input, context);
      await (await import("./loop/runner.ts")).serve(input, context);
      return { pid: null };
    },
  }),
  "runner.stop": operation({
    description: "Stop this computer's runner. Its runs go on when it next starts",
    access: "person",
    agentShell: [],
    args: [],
    input: () => ({}),
    run: async (_, { session }) => (await service()).stopRunner(session),
  }),
  "runner.install": operation({
    description: "Make the runner a service that starts when you log in",
    access: "person",
    args: [],
    input: () => ({ stack: stack(), remove: flag("Stop the service and take it away") }),
    run: async (input, context) => (await service()).install(input, context),
  }),
  "runner.status": operation({
    description: "List the computers that run agents, and the ready work that none will pick up",
    access: "read",
    args: [],
    input: () => ({}),
    run: async (_, { project }): Promise<RunnerStatus> =>
      (await import("./computer/status.ts")).status(await project()),
  }),
  "runner.configure": operation({
    description: "Show or set how this computer runs the project's tasks. `none` clears a setting",
    access: "person",
    agentShell: [],
    args: [],
    input: () => ({
      folder: optional(several(z.string()), "The repository, as PATH or NAME=PATH"),
      check: text("The command that must pass before review. It runs in a sandbox with no network"),
      setup: text("The command that prepares a new worktree"),
      base: text("The branch that work starts from and merges into"),
      allow: optional(
        several(z.string()),
        "A command that agents may run without asking. These replace the earlier ones",
      ),
      readable: optional(
        several(z.string()),
        "A path in your home folder that agents and checks may read, or ~ for all of it. These replace the earlier ones",
      ),
      agent: agent("The agent for tasks that name none"),
      model: text("The model for runs that name none"),
      fallbackModel: text("The model to go on with after a rate limit"),
      mergeMethod: optional(choice("merge method", ["merge", "squash", "rebase"]), "How pull requests are merged"),
      deleteBranch: flag("Delete a branch once it is merged"),
      publish: flag("Push work and open its pull request as it is handed in, before anyone has reviewed it"),
      reports: flag("Have a model write a report on submitted work (default: yes)"),
      notify: text("For all projects: the command that hears of questions, reviews and failures"),
      name: optional(shortText("name", 100), "For all projects: what other members see this computer as"),
    }),
    run: async (input, context) => (await configuration()).configure(input, context),
  }),
  "runner.trust": trust(true, "Let a member's text reach agents on this computer without your approval"),
  "runner.untrust": trust(false, "Make a member's text wait for your approval again"),
  "runner.limits": operation({
    description: "Show or set this computer's limits, which hold over all projects",
    access: "person",
    agentShell: [],
    args: [],
    input: () => ({
      runs: count("Runs at once (default 2)"),
      minutes: optional(z.number(), "Time at work for each run (default 60)"),
      tokensPerDay: count("Tokens a day, without cached input (default 5,000,000)"),
      waitHours: optional(z.number(), "How long a question waits for its answer (default 168)"),
      chain: count("Runs in a row that each start the next (default 3)"),
      quietHours: text("When no run begins, such as 22:00-07:00, perhaps with a time zone, or none"),
    }),
    async run({ runs, minutes, tokensPerDay, waitHours, chain, quietHours }, context) {
      if ([minutes, waitHours].some((time) => time !== undefined && !(time > 0 && time <= 1e6))) {
        fail("USAGE", "A time limit must be above 0 and at most 1,000,000.");
      }
      const { parseQuietHours } = await import("./limits/quiet-hours.ts");
      const quiet_hours = quietHours === undefined ? undefined : parseQuietHours(quietHours);
      const limits = { runs, minutes, tokens_per_day: tokensPerDay, wait_hours: waitHours, chain, quiet_hours };
      return (await configuration()).setLimits(limits, context);
    },
  }),
};
