import type { ActiveAi, NextStep, ReadyList, RelatedTask } from "@openmates/sdk";

/** A device on which a runner has been. */
export interface ComputerInfo {
  /** Its device's id. */
  computer_id: string;
  /** The name that `tasks.run` takes as `on`. */
  name: string;
  /** The member whose computer it is. */
  owner: string;
  /** Whether its runner is up. */
  online: boolean;
  /** Whether the call was made on it. */
  is_this_computer: boolean;
  /** Its newest heartbeat, if that was within a day. */
  last_seen: number | null;
  /** The agents that it can run. */
  agents: ActiveAi[];
  /** The names that `tasks.run` takes as `folder`. */
  folders: string[];
  /** How many of its runs have not ended. */
  open_runs: number;
  /** The limit that keeps its runner from beginning more work now. */
  holding: string | null;
}

/** Times are `HH:MM`. With no zone they are the computer's own. */
export interface QuietHours {
  /** When they begin. */
  from: string;
  /** When they end. */
  to: string;
  /** A zone such as `Europe/Berlin`. */
  time_zone: string | null;
}

/** A computer's limits, which hold over all projects. */
export interface RunnerLimits {
  /** Runs at once, over all projects. */
  runs: number;
  /** For each run, without waits. */
  minutes: number;
  /** Over all runs, without cached input. */
  tokens_per_day: number;
  /** How long a question waits for its answer. */
  wait_hours: number;
  /** How many runs in a row may each start the next. */
  chain: number;
  /** No run begins or resumes in these. */
  quiet_hours: QuietHours | null;
}

/** This computer's settings for one project. */
export interface RunnerSettings {
  /** What other members see this computer as. */
  name: string;
  /** The command that hears of questions, reviews and failures. */
  notify: string | null;
  /** The repositories' paths, by name. */
  folders: Record<string, string>;
  /** The agent for tasks that name none. */
  agent: ActiveAi | null;
  /** The model for runs that name none. */
  model: string | null;
  /** The model to go on with after a rate limit. */
  fallback_model: string | null;
  /** The command that must pass before review. */
  check: string | null;
  /** The command that prepares a new worktree. */
  setup: string | null;
  /** The branch that work starts from and merges into. */
  base: string | null;
  /** The commands that agents may run without asking. */
  allow: string[];
  /** What agents and checks may read of the home folder, besides the repository and toolchains. */
  readable: string[];
  /** The folder in which new worktrees are made. Null for `.worktrees` in the repository. */
  worktrees: string | null;
  /** The command that starts the work's development server for a reviewer. */
  preview: string | null;
  /** The loopback ports that agents and checks may connect to. */
  reach: number[];
  /** How pull requests are merged. Null for a method that the repository allows. */
  merge_method: "merge" | "squash" | "rebase" | null;
  /** Whether a branch is deleted once it is merged. */
  delete_branch: boolean;
  /** Whether work is pushed, and its pull request opened, before anyone has approved it. */
  publish: boolean;
  /** Whether a model writes a report on submitted work. */
  reports: boolean;
  /** Whether the runner finishes the tasks that commits on the base say they fix. */
  link_commits: boolean;
  /** Whose words this computer acts on without asking. */
  trusted: {
    /** Whether every member is trusted, now and later. */
    all: boolean;
    /** The trusted members. */
    members: string[];
    /** The sources, such as `import`, whose text counts as that of the member who brought it in. */
    origins: string[];
    /** The members who may order a merge here, though their text is not trusted. */
    mergers: string[];
    /** The logins on the forge whose review comments and checks may reach an agent, besides this computer's own. */
    forge_users: string[];
    /** The project's browser devices that this computer takes at their account's word. */
    browsers: string[];
  };
}

/** The project's computers, and the work that waits for one. */
export interface RunnerStatus {
  /** The runner on this computer. */
  runner: {
    /** Whether it is up. */
    running: boolean;
    /** Its process id. */
    pid: number | null;
    /** The tokens used since midnight, over all projects. */
    tokens_today: number;
    /** Its limits. */
    limits: RunnerLimits;
  };
  /** Each device on which a runner has been. */
  computers: ComputerInfo[];
  /** Ready work that nobody will pick up. */
  unattended: UnattendedTask[];
}

/** A ready task that is meant for an agent, and that no runner will start. */
export interface UnattendedTask extends Pick<RelatedTask, "task_id" | "title"> {
  /** Its short id, such as `TASK-12`. */
  short_id: string;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** Why none will. */
  reason: string;
  /** What would start it. */
  next: NextStep | null;
}

/** The tasks that can start now. */
export interface ReadyTasks extends ReadyList {
  /** Those among them that are meant for an agent, and that no runner will start. */
  unattended?: UnattendedTask[];
}
