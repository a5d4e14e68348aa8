// What the runner's operations return. Times are Unix seconds, and an absent value is null.

import type { ActiveAi, NextStep, Task } from "@openmates/sdk";
import type { RunState } from "./states.ts";

export type { RunState };

/** Text that reaches no agent until the computer's owner approves it. */
export interface PendingText {
  /** `request`, `comment`, `removal`, or a field of the task such as `title`. */
  kind: string;
  /** The run's task, or one of its subtasks. */
  task: string;
  text: string;
  written_by: string;
}

export interface Run {
  run_id: string;
  /** `TASK-12.2` is the second run of TASK-12. */
  short_id: string;
  task_id: string;
  task_short_id: string;
  title: string;
  state: RunState;
  /** Why a queued run has not begun. */
  waits_for: string | null;
  /** What would help the run on, if this is its computer. */
  next: NextStep | null;
  trigger: "sent" | "auto_claim" | "retry" | "rejection" | "schedule";
  /** The member who started it. */
  sent_by: string;
  computer: { computer_id: string; name: string; owner: string; online: boolean };
  /** Whether the caller owns that computer, and so may approve and deny. */
  can_approve: boolean;
  agent: ActiveAi | null;
  model: string | null;
  /** Set when a rate limit moved the run to this model. */
  fallback_model: string | null;
  skill: string | null;
  folder: string | null;
  thread_id: string | null;
  /** The earlier run whose thread this one continues. */
  continues: string | null;
  step: string | null;
  tokens: number;
  /** Time at work, without waits. */
  seconds: number;
  /** The median of the agent's recent successful runs. */
  estimated_seconds: number | null;
  /** When a run at work reaches its time limit. */
  deadline: number | null;
  warning: string | null;
  /** Pass `hash` to `runs.approve`. Only `runs.show` and `tasks.run` fill in `texts`. */
  approval: { hash: string; texts: PendingText[] | null } | null;
  /** A `permission` is answered with `runs.approve` or `runs.deny`, a `question` with `runs.answer`. */
  question: {
    kind: "question" | "permission";
    text: string;
    hash: string;
    asked_at: number;
    expires_at: number;
    snoozed_until: number | null;
  } | null;
  /** What happened, once it has ended. */
  summary: string | null;
  branch: string | null;
  commit: string | null;
  pull_request_url: string | null;
  created_at: number;
  started_at: number | null;
  ended_at: number | null;
}

export interface RunList {
  runs: Run[];
  complete: boolean;
}

export interface RunLog {
  run: Run;
  /** From `offset` on. With `follow` it goes to `onText` instead. */
  text: string;
  /** Pass it as `offset` to get only what is new. */
  next_offset: number;
}

export interface CheckResult {
  command: string;
  passed: boolean;
  /** The end of what it printed. */
  output: string;
}

export interface ChangedFile {
  path: string;
  /** Lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** A model's account of the work. Nothing in it is checked. */
export interface ReportContent {
  summary: string;
  changes: string[];
  criteria: { text: string; met: boolean | null; evidence: string }[];
  how_to_verify: string[];
}

/** The task's text as a commit and a pull request have it, which is unencrypted. */
export interface CommitText {
  title: string;
  body: string;
}

/** A new file that is not in the commit. A folder's path ends in `/`. */
export interface LeftOutFile {
  path: string;
  /** The set-up command left it, or it looks like a credential. */
  reason: "setup" | "credential";
  /** The set-up command left it, and the run then changed it. */
  changed?: boolean;
}

export interface Review {
  task: Task;
  run: Run | null;
  /** The commit that `approve` merges. */
  commit: string | null;
  /** From git. `text` comes only with `diff`, and `complete` is false if it was cut at 16 MiB. */
  diff: { files: ChangedFile[]; text: string | null; complete: boolean } | null;
  /** What leaves the encryption with `commit`, and where to. With `local`, no remote has the base. */
  publication: (CommitText & { base: string; remote: string | null; local: boolean; published: boolean }) | null;
  /** `tasks.include` adds one to the commit. */
  left_out: LeftOutFile[];
  /** The newest `tasks.publish` or `tasks.include`, while it waits for the run's computer or if it failed there. */
  request: { type: "publish" | "include"; state: "pending" | "failed"; error: string | null } | null;
  /** The check command's own result. */
  check: CheckResult | null;
  report: {
    state: "making" | "ready" | "failed";
    /** The model's agent, and the member whose computer ran it. */
    written_by: string | null;
    error: string | null;
    content: ReportContent | null;
  };
  merge: { state: "unmerged" | "pending" | "failed" | "merged"; error: string | null } | null;
  /** The member who was asked to review it. */
  reviewer: string | null;
  /** An approval that waits for the owner of the run's computer, because its sender may not merge there. */
  held_approval: { approved_by: string } | null;
}

export interface ComputerInfo {
  computer_id: string;
  name: string;
  owner: string;
  online: boolean;
  is_this_computer: boolean;
  /** Its newest heartbeat, if that was within a day. */
  last_seen: number | null;
  agents: ActiveAi[];
  /** The names that `tasks.run` takes as `folder`. */
  folders: string[];
  open_runs: number;
  /** The limit that keeps its runner from beginning more work now. */
  holding: string | null;
}

/** Times are `HH:MM`. With no zone they are the computer's own. */
export interface QuietHours {
  from: string;
  to: string;
  time_zone: string | null;
}

export interface RunnerLimits {
  /** Runs at once, over all projects. */
  runs: number;
  /** For each run, without waits. */
  minutes: number;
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
  name: string;
  notify: string | null;
  folders: Record<string, string>;
  agent: ActiveAi | null;
  model: string | null;
  fallback_model: string | null;
  check: string | null;
  setup: string | null;
  base: string | null;
  allow: string[];
  /** What agents and checks may read of the home folder, besides the repository and toolchains. */
  readable: string[];
  merge_method: "merge" | "squash" | "rebase";
  delete_branch: boolean;
  /** Whether work is pushed, and its pull request opened, before anyone has approved it. */
  publish: boolean;
  reports: boolean;
  /** `mergers` may order a merge here, though their text is not trusted. */
  trusted: { all: boolean; members: string[]; origins: string[]; mergers: string[] };
}

export interface RunnerStatus {
  /** The runner on this computer. */
  runner: { running: boolean; pid: number | null; tokens_today: number; limits: RunnerLimits };
  computers: ComputerInfo[];
  /** Ready work that nobody will pick up. */
  unattended: { task_id: string; short_id: string; title: string; reason: string; next: NextStep | null }[];
}

export type * from "./results/devices.ts";
export type * from "./results/insight.ts";
export type * from "./results/memory.ts";
export type * from "./results/schedules.ts";
export type * from "./results/skills.ts";
export type * from "./results/split.ts";
