import type { Duty } from "@openmates/automation/computer/local-runner";
import type { Advice, Project } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import type { CopyGuard } from "./copies.ts";

/** Something that the runner tells its user. */
export interface Announcement extends Advice {
  event:
    | "started"
    | "question"
    | "approval"
    | "warning"
    | "review"
    | "merged"
    | "linked"
    | "failed"
    | "stopped"
    | "waiting"
    | "error";
  task: string;
  title: string;
  message: string;
}

/** How the runner was started, and how it reports to whoever started it. */
export interface RunnerOptions {
  /** Aborted when the runner stops. */
  signal: AbortSignal;
  /** Set in the foreground, where the runner does these duties for one task and picks up nothing else. */
  only?: { task: string; duties: Duty[] };
  /** Lets a task start on the branches of dependencies that await review. */
  stack: boolean;
  copies: CopyGuard;
  announce(announcement: Announcement): void;
  onText?(text: string): void;
}

/** All that work in a project needs: its configuration, and the options of the runner that does it. */
export interface Runtime extends RunnerConfig, RunnerOptions {
  /** Called when a run's step changes. */
  onStep(): void;
}

export function errorIn({ name }: Project, { message, next }: Advice & { message: string }): Announcement {
  return { event: "error", task: name, title: "", message, next };
}
