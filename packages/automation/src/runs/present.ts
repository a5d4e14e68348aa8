import {
  type Context,
  describeAuthors,
  memberName,
  nameOf,
  type Project,
  type ProjectView,
  shortId,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { heedsDevice, readComputer } from "../computer/description.ts";
import { type Presences, readPresence } from "../computer/presence.ts";
import { piecesOfRun } from "../consent/consent.ts";
import { isInterrupted } from "../records/interruption.ts";
import {
  resolveRun,
  runIds,
  type StoredRun,
  snoozedUntil,
  stateOf,
  summaryOfEnding,
  verdictOn,
} from "../records/run.ts";
import type { PendingText, Run, RunResult } from "../results/runs.ts";
import { isActive, isOpen } from "../states.ts";
import { noteShown } from "./shown.ts";

export const branchOf = (name: string): string => `openmates/${name}`;

/** A snooze also puts off the question's time-out. */
export function expiryOf(run: StoredRun): number {
  const { askedAt = 0, expiresAt = 0 } = run.question ?? {};
  return Math.max(expiresAt, (snoozedUntil(run) ?? 0) + expiresAt - askedAt);
}

async function pendingTexts(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<PendingText[]> {
  const texts: PendingText[] = [];
  for (const { hash, kind, text, authors, files, task: own } of await piecesOfRun(view, task, run)) {
    if (!run.approval?.pieces.includes(hash)) continue;
    const names = await describeAuthors({ view }, authors);
    const given = files?.length ? "\n[The agent is given what is attached, so look at that too.]" : "";
    texts.push({ kind, task: nameOf(view, own), text: text + given, written_by: names.join("; ") });
  }
  return texts;
}

export async function presentRun(
  view: ProjectView,
  { run, task }: { run: StoredRun; task: TaskSummary },
  presence: Presences,
  { texts = false } = {},
): Promise<Run> {
  const state = await stateOf(view, run, task);
  const computer = await readComputer(view, run.computer);
  const beat = presence.get(run.computer);
  const live = isActive(state) ? beat?.runs[run.id] : undefined;
  const online = !!beat?.serving || !!beat?.runs[run.id];
  const asked = isOpen(state) && !verdictOn(run, run.approval?.hash) ? run.approval : null;
  const pending = asked && texts ? await pendingTexts(view, run, task) : null;
  // The hash of a request whose text has changed covers words that cannot be shown. Its computer will ask anew.
  const approval = pending && pending.length !== asked?.pieces.length ? null : asked;
  const question =
    (state === "waiting" || state === "needs_approval") && !verdictOn(run, run.question?.hash) ? run.question : null;
  const unheard = state !== run.state;
  const interrupted = isInterrupted(run, state, presence);
  const next = run.next ?? (interrupted ? (suggest("To go on", "runner.start").next ?? null) : null);
  return {
    run_id: run.id,
    ...runIds(view, run, task),
    task_id: task.id,
    task_short_id: shortId(task.number),
    title: task.card.title,
    state: !approval && !question && (state === "needs_approval" || state === "waiting") ? "queued" : state,
    interrupted,
    waits_for:
      isOpen(state) && !online
        ? `No runner is up on ${computer.name}.${state === "queued" && run.waitsFor ? ` ${run.waitsFor}` : ""}`
        : state === "queued"
          ? run.waitsFor
          : null,
    next: run.computer === view.device ? next : null,
    trigger: run.trigger,
    sent_by: await memberName(view, run.sender),
    computer: { computer_id: computer.id, name: computer.name, owner: computer.ownerName, online },
    can_approve: run.owner === view.account,
    ...(!(await heedsDevice(view, run.computer, view.device)) && { untrusted_browser: view.device }),
    agent: run.agent,
    model: run.model,
    fallback_model: run.fallbackModel,
    skill: run.skill,
    folder: run.folder,
    thread_id: run.thread,
    continues: run.continues === null ? null : `${shortId(task.number)}.${run.continues}`,
    step: live?.step ?? null,
    tokens: Math.max(run.tokens, live?.tokens ?? 0),
    seconds: Math.round(Math.max(run.seconds, live?.seconds ?? 0)),
    estimated_seconds: run.estimate,
    deadline: isActive(state) && !interrupted ? run.deadline : null,
    warning: isOpen(state) ? run.warning : null,
    approval: approval && { hash: approval.hash, texts: pending },
    question: question && {
      kind: question.kind,
      text: question.text,
      hash: question.hash,
      asked_at: question.askedAt,
      expires_at: expiryOf(run),
      snoozed_until: snoozedUntil(run),
    },
    summary: unheard ? summaryOfEnding(state) : run.summary,
    branch: run.work && branchOf(run.work.name),
    commit: run.commit,
    pull_request_url: run.pullRequest,
    created_at: run.createdAt,
    started_at: run.startedAt,
    ended_at: run.endedAt,
  };
}

export async function showRun(project: Project, id: string): Promise<Run> {
  await project.read(async () => {});
  const presence = await readPresence(project);
  return project.readLocal(async (view) => presentRun(view, await resolveRun(view, id), presence, { texts: true }));
}

/** As `showRun`, for an answer whose requests the user reads and may then approve without their hashes. */
export async function showRequests(context: Context, id: string): Promise<RunResult> {
  const project = await context.project();
  const run = await showRun(project, id);
  const permission = run.question?.kind === "permission" ? run.question : null;
  const requests = [permission, run.approval].flatMap((request) => request?.hash ?? []);
  if (requests.length > 0) await noteShown(context, project, run.task_id, { requests });
  return { run };
}
