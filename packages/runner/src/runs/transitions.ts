import { holdsTask, releaseOf, runIntent, type StoredRun } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { afterFailedTry } from "@openmates/automation/split/tries";
import { isFailure, isOpen } from "@openmates/automation/states";
import {
  type Caller,
  editIntents,
  hashFields,
  type Intent,
  type ProjectView,
  randomBytes,
  shorten,
  type TaskEdit,
  type TaskSummary,
} from "@openmates/sdk";
import type { Announcement, Setup } from "../config/config.ts";

const SUMMARY_CHARACTERS = 300;
const MESSAGE_CHARACTERS = 30_000;

/** A change to a run, with what it does to its task. They land together. */
export interface Move {
  run: Partial<RunValue>;
  task?: TaskEdit;
  /** Gives the task back to todo, if the run holds it. */
  releases?: boolean;
  notice?: [event: Announcement["event"], message: string];
}

export const summaryOf = (text: string): string => shorten(text.trim().replace(/\s+/g, " "), SUMMARY_CHARACTERS);

export const permissionHash = ({ id }: StoredRun, kind: string, title: string): string =>
  hashFields("run permission", id, kind, title);

/** What the runner writes is its agent's, so that it is trusted exactly as far as the run is. */
export function callerFor({ agent, thread, id }: StoredRun): Caller {
  return { ai: agent ?? "other_ai", thread: thread ?? id, certain: true };
}

export function failing(state: "failed" | "timed_out" | "lost", error: string): Move {
  const message = `${shorten(error, MESSAGE_CHARACTERS)}\n\nAny worktree stays as it is. Move the task to todo to try again.`;
  return {
    run: { state, summary: summaryOf(error) },
    task: { status: "failed", message },
    notice: ["failed", summaryOf(error)],
  };
}

export function stopping(summary: string): Move {
  return { run: { state: "stopped", summary }, releases: true, notice: ["stopped", summary] };
}

/** @param subject - The hash of what a permission is for. */
export function asking(
  { project, limits }: Setup,
  kind: "question" | "permission",
  asked: string,
  code: string,
  subject = "",
): Move {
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

export async function moveIntents(
  view: ProjectView,
  { project }: Setup,
  run: StoredRun,
  task: TaskSummary | undefined,
  move: Move,
  newId: () => string,
): Promise<Intent[]> {
  const ends = isOpen(run.state) && move.run.state && !isOpen(move.run.state);
  const ending = ends
    ? { endedAt: project.session.now(), approval: null, question: null, waitsFor: null, handedIn: null }
    : {};
  const patch = { ...move.run, ...ending };
  const release = task && releaseOf(task);
  // An unanswered question is not a failed try.
  const failed = task && ends && !run.question && isFailure(move.run.state ?? run.state);
  const next = failed ? await afterFailedTry(view, task, { ...run, ...patch }) : undefined;
  const own = move.releases && task && holdsTask(run, task) ? { ...release, ...move.task } : move.task;
  const edit = next ? { ...release, ...next, set: { ...release?.set, ...next.set } } : own;
  const caller = callerFor({ ...run, ...patch });
  const edits = task && edit ? await editIntents(view, task, edit, { caller, newId }) : [];
  return [...edits, runIntent(run, patch, patch.diff ? [patch.diff.text] : [])];
}
