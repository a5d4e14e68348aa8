import type { ActiveAi, NextStep } from "@openmates/sdk";
import type { RunState } from "../states.ts";
import type { ComputerInfo } from "./computers.ts";

/** Text that reaches no agent until the computer's owner approves it. */
export interface PendingText {
  /** `request`, `comment`, `removal`, `milestone` for its name, or a field of the task such as `title`. */
  kind: string;
  /** The run's task, or one of its subtasks. */
  task: string;
  /** The words as the agent would get them. */
  text: string;
  /** Who wrote or edited them. */
  written_by: string;
}

/** One attempt by an agent at a task, unattended. */
export interface Run {
  /** Its id, which starts with its task's. */
  run_id: string;
  /** `TASK-12.2` is the second run of TASK-12. */
  short_id: string;
  /** The same with the project's key, such as `WEB-12.2`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** Its task's id. */
  task_id: string;
  /** Its task's short id, such as `TASK-12`. */
  task_short_id: string;
  /** Its task's title. */
  title: string;
  /** How it stands. */
  state: RunState;
  /** It has begun, and nothing is at work on it, whatever `state` says. It goes on once its computer has a runner. */
  interrupted: boolean;
  /** Why a queued run has not begun. */
  waits_for: string | null;
  /** What would help the run on, if this is its computer. */
  next: NextStep | null;
  /** What started it. */
  trigger: "sent" | "auto_claim" | "retry" | "rejection" | "schedule";
  /** The member who started it. */
  sent_by: string;
  /** The computer that it was sent to. */
  computer: Pick<ComputerInfo, "computer_id" | "name" | "owner" | "online">;
  /** Whether the caller owns that computer, and so may approve and deny. */
  can_approve: boolean;
  /** This device's id, if it is a browser that the run's computer does not trust. It can then stop and deny, but not approve. */
  untrusted_browser?: string;
  /** The agent. Null until it begins, if none was named. */
  agent: ActiveAi | null;
  /** The model, if one was chosen. */
  model: string | null;
  /** Set when a rate limit moved the run to this model. */
  fallback_model: string | null;
  /** The skill that it works with. */
  skill: string | null;
  /** The computer's named folder, if one was chosen. */
  folder: string | null;
  /** The agent's own thread. */
  thread_id: string | null;
  /** The earlier run whose thread this one continues. */
  continues: string | null;
  /** What the agent is doing now. */
  step: string | null;
  /** Tokens used, without cached input. */
  tokens: number;
  /** Time at work, without waits. */
  seconds: number;
  /** The median of the agent's recent successful runs. */
  estimated_seconds: number | null;
  /** When a run at work reaches its time limit. */
  deadline: number | null;
  /** Something that went wrong without ending it. */
  warning: string | null;
  /** The text that waits for the owner of its computer. */
  approval: {
    /** Pass it to `runs.approve` or `runs.deny`. */
    hash: string;
    /** Only calls that answer with one run fill this in. */
    texts: PendingText[] | null;
  } | null;
  /** A `permission` is answered with `runs.approve` or `runs.deny`, a `question` with `runs.answer`. */
  question: RunQuestion | null;
  /** What happened, once it has ended. */
  summary: string | null;
  /** The branch that holds its work. */
  branch: string | null;
  /** The commit that it handed in. */
  commit: string | null;
  /** The pull request for that commit. */
  pull_request_url: string | null;
  /** When it was sent. */
  created_at: number;
  /** When it began. */
  started_at: number | null;
  /** When it ended. */
  ended_at: number | null;
}

/** Runs, newest first. */
export interface RunList {
  /** The runs that match. */
  runs: Run[];
  /** False if the limit cut the list short. */
  complete: boolean;
}

/** What a run's agent said and did. */
export interface RunLog {
  /** The run, as of the end of the text. */
  run: Run;
  /** From `offset` on. With `follow` it goes to `onText` instead. */
  text: string;
  /** Pass it as `offset` to get only what is new. */
  next_offset: number;
}

/** What a run waits to hear. */
export interface RunQuestion {
  /** Whether it wants an answer, or permission to run a command. */
  kind: "question" | "permission";
  /** The question, or the command. */
  text: string;
  /** Pass it to `runs.approve` or `runs.deny`. */
  hash: string;
  /** When it was asked. */
  asked_at: number;
  /** When the run times out without an answer. */
  expires_at: number;
  /** When it comes back to the inbox. */
  snoozed_until: number | null;
}

/** One run. */
export interface RunResult {
  /** The run, after the call. */
  run: Run;
}

/** The result of erasing runs. */
export interface RunsDeleted {
  /** How many were erased. */
  deleted: number;
}
