import { setTimeout as sleep } from "node:timers/promises";
import { PrivateFolder } from "@openmates/agents/system";
import { heedsDevice } from "@openmates/automation/computer/description";
import { requireTokensLeft, tokensToday } from "@openmates/automation/computer/spending";
import { judgeConsent } from "@openmates/automation/consent/consent";
import { isPromptText, piecesOf } from "@openmates/automation/consent/pieces";
import { listing } from "@openmates/automation/records/run";
import {
  REPORT,
  REPORT_SECONDS,
  type ReportValue,
  readReport,
  type Submission,
  submissionOf,
} from "@openmates/automation/review/record";
import { uploadText } from "@openmates/automation/runs/blobs";
import { fail, isFuture, nameOf, type Project, type TaskSummary } from "@openmates/sdk";
import { type RunnerConfig, readConfig, repositoryOf } from "../config/config.ts";
import { type Diff, diffOf } from "../git/diff.ts";
import { Repository } from "../git/repository.ts";
import { diffOfTask } from "../git/task-commits.ts";
import { Worktree } from "../git/worktree.ts";
import { canOnlyRead, type ModelChoice } from "../models/ask.ts";
import { quotePieces } from "../models/quote.ts";
import type { Announcement, Runtime } from "../runs/runtime.ts";
import { type HeldLease, takeLease } from "../system/leases.ts";
import { chooseWriter } from "./request.ts";
import { type Material, writeReport } from "./writer.ts";

const REPORTS_LEASE = "reports";
const TURN_POLL_MS = 500;
const PASS_ON_KEY =
  "If Codex submitted the task, set Codex up for this board again, so that it passes the variable on.";

interface Evidence extends Omit<Material, "sections"> {
  /** Without a folder the writer gets an empty one, since the user's checkout holds more than the task's work. */
  writer: Pick<ModelChoice, "agent" | "model"> & { folder?: string };
}

function save(project: Project, task: string, report: ReportValue): Promise<void> {
  return project.land(async (view) => {
    const current = await view.task(task);
    const stands = current && (await submissionOf(view, current))?.seq === report.move;
    return stands ? [REPORT.put(task, report, listing(report.diff?.text))] : [];
  });
}

/** The task's text as far as this computer's owner trusts it. The rest is left out, so a report needs no approval. */
function allowedText({ project, settings }: RunnerConfig, task: TaskSummary): Promise<string[]> {
  return project.readLocal(async (view) => {
    const pieces = (await piecesOf(view, task)).filter(isPromptText);
    const { allowed } = await judgeConsent(view, task, pieces, settings.trust);
    const leftOut =
      allowed.length < pieces.length ? ["Some of the task's text is left out, because it has not been approved."] : [];
    return [...(await quotePieces(view, allowed)), ...leftOut];
  });
}

/** Writes a report and records how that went. If `signal` aborts it records nothing, so the next runner begins again. */
async function make(
  config: RunnerConfig,
  lease: HeldLease,
  task: TaskSummary,
  known: Pick<ReportValue, "move" | "diff">,
  gather: () => Promise<Evidence>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { project, settings, limits } = config;
  const late = AbortSignal.timeout(REPORT_SECONDS * 1000);
  try {
    if (settings.reports === false) fail("NOT_CONFIGURED", "Reports are turned off on that computer.");
    requireTokensLeft(await tokensToday(project.session), limits);
    const { writer, ...evidence } = await gather();
    const { agent } = writer;
    await save(project, task.id, { ...known, state: "making", agent });
    const material = { ...evidence, sections: await allowedText(config, task) };
    const choice = { ...writer, lease, signal: signal ? AbortSignal.any([signal, late]) : late };
    const content = await PrivateFolder.during((empty) =>
      writeReport(config, { ...choice, folder: writer.folder ?? empty.path }, material),
    );
    await save(project, task.id, { ...known, state: "ready", agent, content });
  } catch (error) {
    const { message } = error as Error;
    const advice = /Missing environment variable/.test(message) ? ` ${PASS_ON_KEY}` : "";
    const cause = late.aborted ? "It took too long." : message.slice(0, 2000) + advice;
    if (!signal?.aborted) await save(project, task.id, { ...known, state: "failed", error: cause });
  }
}

function readSubmission(project: Project, id: string): Promise<[TaskSummary, Submission, name: string] | undefined> {
  return project.readLocal(async (view) => {
    const task = await view.task(id);
    const submission = task && (await submissionOf(view, task));
    return task && submission && [task, submission, nameOf(view, task)];
  });
}

export async function reportOnRun(runtime: Runtime, lease: HeldLease, taskId: string): Promise<void> {
  const [task, submission, name = ""] = (await readSubmission(runtime.project, taskId)) ?? [];
  const [run, work] = [submission?.run, submission?.run?.work];
  if (!task || !submission || !run || !work) return;
  const { agent, commit, check } = run;
  const ready: Announcement = { event: "review", task: name, title: task.card.title, message: run.summary ?? "" };
  if (!agent || (run.skill && !run.thread)) {
    const summary = `The script of ${run.skill} did this work, so no model was asked about it.`;
    const content = { summary, changes: [], criteria: [], how_to_verify: [] };
    await save(runtime.project, task.id, { move: submission.seq, state: "ready", content });
    return runtime.announce(ready);
  }
  if (runtime.settings.reports !== false) runtime.onText?.("▸ Writing the verification report\n");
  const gather = async (): Promise<Evidence> => {
    // A report starts an agent, and anyone can hand the same work in again and again.
    const wasAsked = run.orders.some(({ type, seq }) => type === "report" && seq > submission.seq);
    if (!wasAsked && !(await runtime.project.readLocal((view) => heedsDevice(view, run.computer, submission.device))))
      fail("FORBIDDEN", "The run's computer does not trust the browser that handed the work in again.");
    const { exists, path, repository } = new Worktree(repositoryOf(runtime, run), work.name);
    const writer = {
      agent: canOnlyRead(agent) ? agent : await chooseWriter(runtime, task),
      model: canOnlyRead(agent) ? (run.fallbackModel ?? run.model ?? undefined) : undefined,
      folder: exists ? path : undefined,
    };
    return { writer, check, diff: commit ? await diffOf(repository, work.start, commit) : undefined };
  };
  await make(runtime, lease, task, { move: submission.seq }, gather, runtime.signal);
  if (!runtime.signal.aborted) runtime.announce(ready);
}

/** The task's commits in the caller's checkout, if that checkout is the project's. */
async function diffHere({ project, computer, folders }: RunnerConfig, task: TaskSummary): Promise<Diff | undefined> {
  const here = project.session.services.folder?.();
  if (!here?.inRepository || ![...folders.values()].some((path) => [here.root, here.checkout].includes(path)))
    return undefined;
  const since = isFuture(task.createdAt, project.session.now()) ? 0 : task.createdAt;
  const names = await project.readLocal(async (view) => view.taskKeys.map((key) => `${key}-${task.number}`));
  return diffOfTask(new Repository(computer.cwd, computer.env), names, since);
}

/** Reports on work that no run did take turns, so that each sees the tokens which those before it spent. */
async function awaitTurn({ session }: Project, signal: AbortSignal | undefined): Promise<HeldLease> {
  for (;;) {
    const lease = await takeLease(session, REPORTS_LEASE);
    if (lease) return lease;
    await sleep(TURN_POLL_MS, undefined, { signal });
  }
}

/** Writes the reports on work that no run did, on this computer. */
export async function reportHere(project: Project, taskIds: string[], signal?: AbortSignal): Promise<void> {
  const { head } = await project.catchUp();
  const begun: [TaskSummary, Pick<ReportValue, "move" | "diff">, Diff | undefined][] = [];
  for (const id of taskIds) {
    const [task, submission] = (await readSubmission(project, id)) ?? [];
    if (!task || !submission) continue;
    const found = await diffHere(await readConfig(project), task).catch(() => undefined);
    const diff = found && { ...found, text: await uploadText(project, REPORT.subject(id), found.text) };
    await save(project, id, { move: submission.seq, diff, state: "making" });
    begun.push([task, { move: submission.seq, diff }, found]);
  }
  const lease = await awaitTurn(project, signal);
  try {
    for (const [task, known, found] of begun) {
      if (!(await isStillDue(project, task, known.move, head.seq))) continue;
      const config = await readConfig(project);
      const gather = async (): Promise<Evidence> => ({
        writer: { agent: await chooseWriter(config, task), model: undefined },
        diff: found,
        check: null,
      });
      await make(config, lease, task, known, gather, signal);
    }
  } finally {
    await lease.release();
  }
}

/** While it waited, the task may have been submitted again, or another process may have written this very report. */
function isStillDue(project: Project, task: TaskSummary, move: number, askedAt: number): Promise<boolean> {
  return project.readLocal(async (view) => {
    const submission = await submissionOf(view, task);
    const report = submission && (await readReport(view, task.id, submission));
    return submission?.seq === move && !(report?.state === "ready" && report.seq > askedAt);
  });
}
