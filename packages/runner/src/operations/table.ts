import type { MemorySync, SkillSync } from "@openmates/automation/types";
import {
  choice,
  count,
  flag,
  normalWord,
  operation,
  optional,
  parseRunnable,
  several,
  shortText,
} from "@openmates/sdk";
import * as z from "zod/mini";
import type { CommitLinks } from "../commits/link-range.ts";
import type { RunnerLimitsResult, RunnerSettingsResult } from "../config/configure.ts";
import type { RunnerStart, RunnerStop } from "../service/background.ts";
import type { RunnerInstallation } from "../service/install.ts";
import type { Companion } from "../service/runner.ts";

const text = (description: string) => optional(z.string().check(z.maxLength(10_000)), description);
const stack = () => flag("Start a task on the branches of dependencies that await review");
const background = () => import("../service/background.ts");
const configuration = () => import("../config/configure.ts");
const agent = (description: string) => optional(z.pipe(z.string(), z.transform(parseRunnable)), description);

const trust = (trusted: boolean, description: string) =>
  operation({
    description,
    access: "person",
    agentShell: trusted ? undefined : ["member", "all", "origin", "merge", "forgeUser", "device"],
    args: ["member"],
    input: () => ({
      member: optional(z.string(), "A member's name"),
      all: flag("Every member, now and later"),
      merge: flag("Only the member's approvals of work, which this computer then merges. Not their text"),
      device: optional(shortText("device"), "A browser, by its name or the start of its id. It holds in all projects"),
      origin: optional(
        z.pipe(shortText("origin"), z.transform(normalWord)),
        "Text that a trusted member brought in from this source, such as import or agent",
      ),
      forgeUser: optional(
        shortText("forge user"),
        "A login on the forge, for its review comments and its checks' output",
      ),
    }),
    run: async (input, context): Promise<RunnerSettingsResult> =>
      (await configuration()).setTrust(input, trusted, context),
  });

/** The operations that only a computer can do. `companion` runs for as long as the runner does. */
export const runnerOperations = (companion?: Companion) => ({
  "memory.sync": operation({
    description: "Merge the memory with its section of this folder's CLAUDE.md and AGENTS.md, both ways",
    access: "person",
    agentShell: [],
    run: async (_input, context): Promise<MemorySync> => (await import("../files/memory-sync.ts")).syncMemory(context),
  }),
  "skills.sync": operation({
    description: "Lay the project's skills into this folder, where agents find them",
    access: "person",
    agentShell: [],
    input: () => ({ force: flag("Also replace copies that were edited here") }),
    run: async (input, context): Promise<SkillSync> =>
      (await import("../files/skill-folders.ts")).syncSkills(input, context),
  }),
  "tasks.linkCommits": operation({
    description: "Finish and link the tasks that commits on the base branch say they fix",
    access: "person",
    agentShell: ["range"],
    args: ["range"],
    input: () => ({
      range: text("The commits, as FROM..TO (default: the base branch's last 14 days)"),
      base: text("The branch whose commits count (default: the runner's base, or the remote's main branch)"),
    }),
    run: async (input, context): Promise<CommitLinks> =>
      (await import("../commits/link-range.ts")).linkRange(input, context),
  }),
  "runner.start": operation({
    description: "Let agents work on this computer unattended, until the runner is stopped",
    access: "person",
    input: () => ({
      stack: stack(),
      background: flag("Start it as a process of its own, and return"),
      takeOver: flag("Work in place of another copy of this state folder, which is gone for good"),
    }),
    async run(input, context): Promise<RunnerStart> {
      const { prepareToServe, serve } = await import("../service/runner.ts");
      await prepareToServe(context, input.takeOver);
      if (input.background) return (await background()).startInBackground(input, context);
      await serve(input, context, companion);
      return { pid: null };
    },
  }),
  "runner.stop": operation({
    description: "Stop this computer's runner. Its runs go on when it next starts",
    access: "person",
    agentShell: [],
    run: async (_, { session }): Promise<RunnerStop> => (await background()).stopRunner(session),
  }),
  "runner.install": operation({
    description: "Make the runner a service that starts when you log in",
    access: "person",
    input: () => ({ stack: stack(), remove: flag("Stop the service and take it away") }),
    run: async (input, context): Promise<RunnerInstallation> =>
      (await import("../service/install.ts")).install(input, context),
  }),
  "runner.configure": operation({
    description: "Show or set how this computer runs the project's tasks. `none` clears a setting",
    access: "person",
    agentShell: [],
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
      reach: optional(
        several(z.union([z.number(), z.string()])),
        "A loopback port that agents and checks may connect to. These replace the earlier ones",
      ),
      preview: text("The command that serves the work for its reviewer, in the sandbox, on the port in $PORT"),
      worktrees: text("The folder in which new worktrees are made (default: .worktrees in the repository)"),
      agent: agent("The agent for tasks that name none"),
      model: text("The model for runs that name none"),
      fallbackModel: text("The model to go on with after a rate limit"),
      mergeMethod: optional(
        choice("merge method", ["merge", "squash", "rebase", "none"]),
        "How pull requests are merged (default: a method that the repository allows)",
      ),
      deleteBranch: flag("Delete a branch once it is merged"),
      publish: flag("Push work and open its pull request as it is handed in, before anyone has reviewed it"),
      reports: flag("Have a model write a report on submitted work (default: yes)"),
      linkCommits: flag("Finish the tasks that commits on the base say they fix (default: yes)"),
      notify: text("For all projects: the command that hears of questions, reviews and failures"),
      name: optional(shortText("name", 100), "For all projects: what other members see this computer as"),
    }),
    run: async (input, context): Promise<RunnerSettingsResult> => (await configuration()).configure(input, context),
  }),
  "runner.trust": trust(true, "Let a member's text reach agents on this computer without your approval"),
  "runner.untrust": trust(false, "Make a member's text wait for your approval again"),
  "runner.limits": operation({
    description: "Show or set this computer's limits, which hold over all projects",
    access: "person",
    agentShell: [],
    input: () => ({
      runs: count("Runs at once (default 2)"),
      minutes: optional(z.number(), "Time at work for each run (default 60)"),
      tokensPerDay: count("Tokens a day, without cached input (default 5,000,000)"),
      waitHours: optional(z.number(), "How long a question waits for its answer (default 168)"),
      chain: count("Runs in a row that each start the next (default 3)"),
      quietHours: text("When no run begins, such as 22:00-07:00, perhaps with a time zone, or none"),
    }),
    run: async (input, context): Promise<RunnerLimitsResult> => (await configuration()).setLimits(input, context),
  }),
});
