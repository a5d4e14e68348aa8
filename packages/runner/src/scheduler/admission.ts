import { DEFAULT_FOLDER } from "@openmates/automation/computer/settings";
import { holdsTask, runsOf, type StoredRun } from "@openmates/automation/records/run";
import {
  type ActiveAi,
  AI_NAMES,
  assignedAi,
  isFuture,
  type ProjectView,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { limitReached, type Usage, type Wait } from "../config/limits.ts";
import { skillOrWait } from "../job/skills.ts";
import type { Runtime } from "../runs/runtime.ts";
import { stackFor } from "../runs/stack.ts";

/** What the whole computer is doing. */
export interface Load extends Usage {
  /** As `now`, without a leap of the clock that is still in doubt. */
  settledNow: number;
  /** The rate limit that each agent last met. */
  limitedUntil: Map<ActiveAi, RateLimit>;
}

export type RateLimit = Pick<StoredRun, "notBefore" | "limitedAt">;

/** 0 if there is none, or it was worked out by a clock that was ahead. */
export const liftsAt = (limit: RateLimit | undefined, now: number): number =>
  isFuture(limit?.limitedAt ?? 0, now) ? 0 : (limit?.notBefore ?? 0);

/** What a decision is made from. */
export interface Situation {
  view: ProjectView;
  runtime: Runtime;
  load: Load;
}

/** A run that is about to begin, or to go on after a wait. */
interface Candidate extends Situation {
  task: TaskSummary;
  run: StoredRun;
  agent: ActiveAi | undefined;
}

const clock = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(".000Z", "Z");

async function readiness({ view, runtime, load, task, run }: Candidate): Promise<Wait | undefined> {
  if (run.claimed) return undefined;
  if (task.claim) {
    for await (const earlier of runsOf(view, task.id)) if (holdsTask(earlier, task)) return undefined;
    return { reason: "Someone else has claimed the task." };
  }
  const { startAt = 0 } = task.card;
  const { waitingOn, subtasks: [closed, total] = [0, 0] } = task.derived;
  if (task.status === "blocked") return { reason: "The task is blocked." };
  if (startAt > load.now) return { reason: `The task starts at ${clock(startAt)}.`, until: startAt };
  if (closed < total) return { reason: "The task has open subtasks." };
  if (waitingOn && !(runtime.stack && (await stackFor(view, task))))
    return { reason: `It waits for ${waitingOn.map((number) => view.taskName(number)).join(", ")}.` };
}

async function equipment({ view, runtime, run, task, agent }: Candidate): Promise<Wait | undefined> {
  const folder = run.folder ?? DEFAULT_FOLDER;
  const assigned = assignedAi(task.assignee);
  if (!runtime.folders.has(folder)) return { reason: `Its computer has no folder called ${folder}.` };
  const skill = run.skill === null ? undefined : await skillOrWait(view, runtime, run.skill);
  if (skill && "reason" in skill) return skill;
  if (skill?.script) return undefined;
  if (!agent) {
    const reason = "Neither Codex nor Claude Code is installed on its computer, and no other agent is chosen.";
    return { reason, ...suggest("See", "agents.list") };
  }
  if (!runtime.agents.includes(agent)) {
    const reason = `${AI_NAMES[agent]} cannot be used on its computer. ${runtime.agentProblems.get(agent) ?? ""}`;
    return { reason: reason.trim(), ...suggest("See", "agents.list") };
  }
  if (assigned && assigned !== agent) return { reason: `The task is now assigned to ${AI_NAMES[assigned]}.` };
}

function rateLimit({ load, run, agent }: Candidate): Wait | undefined {
  const until = Math.max(liftsAt(run, load.now), liftsAt(agent && load.limitedUntil.get(agent), load.now));
  if (until > load.now) return { reason: `The agent is rate limited until ${clock(until)}.`, until, passing: true };
}

/** The first reason for which a run may not begin. */
export async function whyWait(candidate: Candidate): Promise<Wait | undefined> {
  const wait = (await readiness(candidate)) ?? (await equipment(candidate)) ?? rateLimit(candidate);
  return wait ?? limitReached(candidate.runtime.limits, candidate.load);
}
