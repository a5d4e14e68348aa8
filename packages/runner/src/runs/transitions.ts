import { holdsTask, readRun, releaseOf, runIntent, type StoredRun } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { afterFailedTry } from "@openmates/automation/split/tries";
import { isFailure, isOpen } from "@openmates/automation/states";
import {
  type Caller,
  editIntents,
  hashFields,
  type Intent,
  type NextStep,
  nameOf,
  type ProjectView,
  randomBytes,
  shorten,
  type TaskEdit,
  type TaskSummary,
} from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import type { Announcement, Runtime } from "./runtime.ts";

const SUMMARY_CHARACTERS = 300;
const MESSAGE_CHARACTERS = 30_000;

/** Where a run works: its worktree, its base and the commit that it started from. */
export type Work = NonNullable<RunValue["work"]>;

/** A change to a run, with what it does to its task. They land together. */
export interface Transition {
  run: Partial<RunValue>;
  task?: TaskEdit;
  /** Gives the task back to todo, if the run holds it. */
  releases?: boolean;
  notice?: [event: Announcement["event"], message: string];
}

export const summaryOf = (text: string): string => shorten(text.trim().replace(/\s+/g, " "), SUMMARY_CHARACTERS);

/** What the runner writes is its agent's, so that it is trusted exactly as far as the run is. */
export function callerFor({ agent, thread, id }: StoredRun): Caller {
  return { ai: agent ?? "other_ai", thread: thread ?? id, certain: true };
}

export function failing(state: "failed" | "timed_out" | "lost", error: string, next?: NextStep): Transition {
  const message = `${shorten(error, MESSAGE_CHARACTERS)}\n\nAny worktree stays as it is. Move the task to todo to try again.`;
  return {
    run: { state, summary: summaryOf(error), ...(next && { next }) },
    task: { status: "failed", message },
    notice: ["failed", summaryOf(error)],
  };
}

export function stopping(summary: string): Transition {
  return { run: { state: "stopped", summary, next: null }, releases: true, notice: ["stopped", summary] };
}

/** @param subject - The hash of what a permission is for. */
export function asking(
  { project, limits }: RunnerConfig,
  kind: "question" | "permission",
  asked: string,
  code: string,
  subject = "",
): Transition {
  if (kind === "permission" && asked.length > MESSAGE_CHARACTERS)
    throw new Error("The agent asked to be allowed a command that is too long to show.");
  const askedAt = project.session.now();
  const expiresAt = askedAt + Math.ceil(limits.wait_hours * 3600);
  // The same command asked twice is two questions, so that one approval is one execution.
  const hash = hashFields("run question", randomBytes(16), subject, asked);
  return {
    run: { state: "waiting", question: { kind, text: asked, hash, subject, askedAt, expiresAt } },
    task: { status: "blocked", set: { blocked: { code, text: asked } }, message: asked },
    notice: [kind === "question" ? "question" : "approval", asked],
  };
}

export async function transitionIntents(
  view: ProjectView,
  { project }: RunnerConfig,
  { run, transition }: Decision,
  newId: () => string,
): Promise<Intent[]> {
  if (!transition) return [];
  const task = await view.task(run.task);
  const ends = isOpen(run.state) && transition.run.state && !isOpen(transition.run.state);
  const ending = ends
    ? { endedAt: project.session.now(), approval: null, question: null, waitsFor: null, handedIn: null }
    : {};
  const patch = { ...(ends && { next: null }), ...transition.run, ...ending };
  const release = task && releaseOf(task);
  // An unanswered question is not a failed try.
  const failed = task && ends && !run.question && isFailure(transition.run.state ?? run.state);
  const next = failed ? await afterFailedTry(view, task, { ...run, ...patch }) : undefined;
  const own =
    transition.releases && task && holdsTask(run, task) ? { ...release, ...transition.task } : transition.task;
  const edit = next ? { ...release, ...next, set: { ...release?.set, ...next.set } } : own;
  const caller = callerFor({ ...run, ...patch });
  const edits = task && edit ? await editIntents(view, task, edit, { caller, newId }) : [];
  const blobs = [patch.diff, patch.outlook?.sinceApproval?.diff].flatMap((diff) => diff?.text ?? []);
  return [...edits, runIntent(run, patch, blobs)];
}

/** A run, and how it should change, if at all. */
export interface Decision {
  run: StoredRun;
  transition?: Transition;
}

/**
 * Lands what `decide` makes of the newest state, and announces its notice. `decide` runs again after a lost race.
 * @returns The decision that landed, with the run and its task as they are now.
 */
export async function applyDecision<Made extends Decision = Decision>(
  runtime: Runtime,
  decide: (view: ProjectView) => Promise<Made | undefined>,
): Promise<(Made & { task: TaskSummary; taskName: string }) | undefined> {
  let made: Made | undefined;
  return runtime.project.write({
    queue: false,
    async plan(view, newId) {
      await runtime.copies.require(view);
      made = await decide(view);
      return made ? transitionIntents(view, runtime, made, newId) : [];
    },
    async result(view) {
      const run = made?.transition && (await readRun(view, made.run.id));
      const task = run && (await view.task(run.task));
      if (!made || !run || !task) return undefined;
      const [taskName, [event, message = ""] = []] = [nameOf(view, task), made.transition?.notice];
      if (event)
        runtime.announce({ event, message, next: run.next ?? undefined, task: taskName, title: task.card.title });
      return { ...made, run, task, taskName };
    },
  });
}

/** Changes a run and its task, unless either is gone. */
export async function changeRun(
  runtime: Runtime,
  id: string,
  change: (task: TaskSummary) => Transition,
): Promise<void> {
  await applyDecision(runtime, async (view) => {
    const run = await readRun(view, id);
    const task = run && (await view.task(run.task));
    return task && { run, transition: change(task) };
  });
}
