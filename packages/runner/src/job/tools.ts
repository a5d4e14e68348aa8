import { listenOnSocket, type SocketServer, type ToolOutcome } from "@openmates/agents/tools";
import { consentFor } from "@openmates/automation/consent/consent";
import { type ActiveAi, deviceCheck, MILESTONE, type ProjectView, resolveTask } from "@openmates/sdk";
import type { Job } from "./job.ts";
import { blockedBy, type Handover } from "./markers.ts";
import { splitTools } from "./split-tool.ts";

const READS = /^(list|show|read)_/;
const READ_TRIES = 3;
const WITHHELD =
  "The task has text that its computer's owner has not approved, so this cannot be shown now. Go on with what you were told.";

const holdsText = (change: object): boolean => "task" in change || ("kind" in change && change.kind === MILESTONE.kind);

async function othersWroteSince(view: ProjectView, seq: number): Promise<boolean> {
  const speaksFor = await deviceCheck(view);
  for await (const commits of view.changesSince(seq))
    for (const [, commit] of commits)
      if ((commit.account !== view.account || !speaksFor(commit)) && commit.changes.some(holdsText)) return true;
  return false;
}

/** A result may hold any text in the task's scope, so it is given only if all of that was allowed throughout the call. */
export async function withConsent(job: Job, name: string, call: () => Promise<ToolOutcome>): Promise<ToolOutcome> {
  const { project, settings } = job.runtime;
  for (let tries = 1; ; tries++) {
    const { head } = await project.catchUp();
    const outcome = await call();
    const { allowed, raced } = await project.readLocal(async (view) => {
      const task = await view.task(job.run.task);
      const consent = task && (await consentFor(view, task, job.run, settings.trust));
      return {
        allowed: consent?.pending.length === 0 && consent.denied.length === 0,
        raced: await othersWroteSince(view, head.seq),
      };
    });
    if (allowed && !raced) return outcome;
    if (!READS.test(name) && !outcome.failed) return { value: { done: true }, failed: false };
    if (!allowed || tries === READ_TRIES)
      return { value: { error: { code: "FORBIDDEN", message: WITHHELD } }, failed: true };
  }
}

async function meansOwnTask({ runtime, run }: Job, id: unknown): Promise<boolean> {
  return (
    !id || (await runtime.project.readLocal((view) => resolveTask(view, String(id))).catch(() => null))?.id === run.task
  );
}

/** Submitting or blocking the run's own task is the runner's to carry out, once the agent has stopped. */
async function handoverOf(job: Job, name: string, input: Record<string, unknown>): Promise<Handover | undefined> {
  const { id, message, reasonText, reasonCode } = input;
  if (name !== "submit_task" && name !== "block_task") return undefined;
  if (!(await meansOwnTask(job, id))) return undefined;
  if (name === "submit_task") return { type: "complete", message: typeof message === "string" ? message : "" };
  return blockedBy(typeof reasonText === "string" && reasonText.trim() ? reasonText : "It gave no reason.", reasonCode);
}

/** The agent's endpoint. It is served from this process, so what the agent starts holds no key. */
export function serveTools(job: Job, onHandover: (handover: Handover) => void): Promise<SocketServer> {
  const { project } = job.runtime;
  return listenOnSocket("openmates", {
    session: project.session,
    project: project.id,
    scope: job.run.task,
    unattended: true,
    more: splitTools,
    version: "1",
    identify: () => ({ ai: job.run.agent as ActiveAi, thread: job.run.thread ?? job.run.id }),
    async around(name, input, call) {
      const handover = await handoverOf(job, name, input as Record<string, unknown>);
      if (!handover) {
        const outcome = await withConsent(job, name, call);
        if (name === "split_task" && !outcome.failed && (await meansOwnTask(job, (input as { id?: unknown }).id)))
          onHandover({ type: "split", message: "" });
        return outcome;
      }
      onHandover(handover);
      return { value: { noted: "This takes effect when your turn ends. End it now." }, failed: false };
    },
  });
}
