import type { Advice, Author, Context, Extensions, Project, RunnableAi, Session, TaskSummary } from "@openmates/sdk";
import type { Preview, Review } from "../results/review.ts";
import type { PlannedSubtask } from "../results/split.ts";

export interface SkillFile {
  /** Within the skill's folder, with `/` between names. */
  path: string;
  bytes: Uint8Array;
  executable: boolean;
}

/** What an operation can have this computer do for a run, in the foreground. `merge` answers orders, and `land` works the queue. */
export type Duty = "run" | "report" | "merge" | "land";

/** A model's plan for a split. `read` names every text that the model was shown. */
export interface SplitProposal {
  plan: PlannedSubtask[];
  read: { hash: string; authors: Author[] }[];
}

/** The part of a run that says where its work is, and what of it was handed in. */
export interface RunWork {
  task: string;
  folder: string | null;
  commit: string | null;
  work: { name: string; start: string } | null;
}

/** What only a run's own computer knows of its work. */
export interface LocalWork {
  /** Its branch has changes that were not handed in. */
  branchMoved: boolean;
  preview: Review["preview"];
}

/** The parts of operations that take processes, git or files. The package `runner` implements them. A browser has none. */
export interface LocalRunner {
  /** What other members see this computer as. */
  name(session: Session): Promise<string>;
  /** Throws where no run can work, as on Windows. */
  requireSupportedSystem(advice?: Advice): void;
  /** The process id of the runner that is up here. */
  runnerPid(session: Session): Promise<number | undefined>;
  /** Whether a runner, or a run in the foreground, is alive here. */
  isWorking(session: Session): Promise<boolean>;
  /** Does this work for a task's run, and returns when there is none left. */
  attend(context: Context, task: string, duties: Duty[]): Promise<void>;
  /** Removes the worktree of an approved run that changed no file. */
  tidyUnchanged(project: Project, task: string): Promise<void>;
  /** Finds out whether a run's work still merges cleanly, and what has changed since it was last approved. */
  updateOutlook(project: Project, task: string): Promise<void>;
  inspectWork(project: Project, run: RunWork): Promise<LocalWork>;
  /** Returns once the server answers. */
  startPreview(context: Context, run: RunWork): Promise<Preview>;
  /** Returns once it has ended. */
  awaitPreview(context: Context, task: string, options: { stop?: boolean }): Promise<Preview>;
  /** Writes the reports on submitted work that no run did. */
  writeReports(project: Project, tasks: string[], signal?: AbortSignal): Promise<void>;
  /** Throws if no model here can write the task's report. */
  requireReportWriter(project: Project, task: TaskSummary): Promise<unknown>;
  proposeSplit(context: Context, task: TaskSummary, agent?: RunnableAi): Promise<SplitProposal>;
  /** Reads the folder that `source` names. `files` is undefined if there is no file at `manifest`. */
  readSkillFolder(session: Session, source: string): Promise<{ manifest: string; files?: SkillFile[] }>;
}

/** What a computer adds to the SDK's services. */
export interface RunnerServices extends Extensions {
  runner?(): Promise<LocalRunner>;
}

/** The same as having a `localRunner`, without loading it. */
export const canRunAgents = ({ services }: Session): boolean => !!(services as RunnerServices).runner;

/** Undefined on a device that cannot run agents. */
export const localRunner = ({ services }: Session): Promise<LocalRunner> | undefined =>
  (services as RunnerServices).runner?.();
