import { AI_NAMES, type ProjectView, type RunnableAi, type TaskEdit, type TaskSummary } from "@openmates/sdk";
import { allRunsOf, runName, type StoredRun } from "../records/run.ts";
import { splitBehind } from "../records/split.ts";
import type { Effort } from "../results/split.ts";
import { isFailure } from "../states.ts";
import { mayDecide } from "../trust/roles.ts";

/** One try at each. */
export const EFFORTS: Effort[] = ["low", "medium", "high"];

/** Oldest first. */
export async function failedTries(view: ProjectView, task: string): Promise<StoredRun[]> {
  return (await allRunsOf(view, task)).filter(({ state }) => isFailure(state)).reverse();
}

const effortAfter = (failures: number): Effort => EFFORTS[failures] ?? "high";

/** How the next run of a split's subtask works. Undefined for any other task. */
export async function nextTry(
  view: ProjectView,
  task: TaskSummary,
): Promise<{ agent: RunnableAi | null; skill: string | null; effort: Effort } | undefined> {
  const split = await splitBehind(view, task);
  if (!split) return undefined;
  const skill = split.subtasks.find((subtask) => subtask.task === task.id)?.skill ?? null;
  return { agent: split.agent, skill, effort: effortAfter((await failedTries(view, task.id)).length) };
}

/** What becomes of a split's subtask when `run` fails: another try, or a person. Undefined for other tasks, and held ones. */
export async function afterFailedTry(
  view: ProjectView,
  task: TaskSummary,
  run: StoredRun,
): Promise<(TaskEdit & { message: string }) | undefined> {
  const split = task.card.autoClaim ? await splitBehind(view, task) : undefined;
  if (!split) return undefined;
  const tries = [...(await failedTries(view, task.id)).filter(({ id }) => id !== run.id), run];
  const lines = tries.map((tried, index) => {
    // The task's next agent reads these lines as this runner's words, and any member can write a run of their own.
    if (tried.computer !== run.computer) return `${runName(view, tried, task)}: It failed on another computer.`;
    const how = [tried.agent && AI_NAMES[tried.agent], `${effortAfter(index)} effort`, tried.skill].filter(Boolean);
    return `${runName(view, tried, task)} (${how.join(", ")}): ${tried.summary ?? "It gave no reason."}`;
  });
  if (tries.length < EFFORTS.length) {
    return { status: "todo", message: `${lines.at(-1)}\n\nThe next try is at ${effortAfter(tries.length)} effort.` };
  }

  const text = `${tries.length} tries failed, so this needs a person. The comments say what was tried.`;
  return {
    status: "blocked",
    assignee: { account: (await mayDecide(view, split.account)) ? split.account : view.account },
    set: { autoClaim: null, blocked: { code: "needs_user_input", text } },
    message: ["What was tried:", ...lines.map((line) => `- ${line}`)].join("\n"),
  };
}
