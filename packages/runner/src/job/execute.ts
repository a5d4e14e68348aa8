import { type FreePort, freePort } from "@openmates/agents/sandbox";
import { quoted } from "@openmates/agents/tools";
import { type StoredRun, verdictOn } from "@openmates/automation/records/run";
import type { CheckResult } from "@openmates/automation/types";
import { type Advice, fail, type TaskSummary } from "@openmates/sdk";
import { repairSubmodules } from "../git/submodules.ts";
import type { Saved } from "../git/worktree.ts";
import { asking, changeRun, failing, stopping, type Transition } from "../runs/transitions.ts";
import { runConfined } from "./confined.ts";
import { judgeMarkers } from "./conflicts.ts";
import { Conversation, type Ending } from "./conversation.ts";
import { Halt, isFinish, UnheardText } from "./halt.ts";
import { saveWork, submit } from "./hand-in.ts";
import type { Job } from "./job.ts";
import { runnerComment } from "./runner-comment.ts";
import { chosenSkill, laySkillsIn, runScript } from "./skills.ts";
import { markUnmerged } from "./unmerged.ts";
import { prepareWorkspace, type Workspace } from "./workspace.ts";

const CHECK_ROUNDS = 3;
const MOST_SETBACKS = 10;
const FIRST_BACKOFF_SECONDS = 30;
const LONGEST_BACKOFF_SECONDS = 3600;
const ACCOUNT_CHARACTERS = 20_000;

/** Tells a thread that has worked before why it is resumed, where the task's own text does not say. */
function reasonsToGoOn(run: StoredRun): string[] {
  if (run.question?.kind === "permission") {
    const allowed = verdictOn(run, run.question.hash) === "approve";
    return [
      allowed
        ? "The user allowed what you last asked for. Ask for exactly that again, and go on."
        : "The user declined what you last asked for. Go on without it.",
    ];
  }
  if (run.question || !run.thread) return [];
  if (run.work) return ["You were interrupted. Look at the state of the worktree, and go on from there."];
  return [
    run.trigger === "rejection"
      ? "Your work was sent back. Make the changes that were asked for, and hand it in again."
      : "Go on with the task.",
  ];
}

function backingOff(
  { run, runtime }: Job,
  { message, retryAt }: Extract<Ending, { type: "rate_limited" }>,
): Transition {
  if (run.setbacks >= MOST_SETBACKS) return failing("failed", `The agent's rate limit did not lift. ${message}`);
  const pause = Math.min(FIRST_BACKOFF_SECONDS * 2 ** run.setbacks, LONGEST_BACKOFF_SECONDS);
  const limitedAt = runtime.project.session.now();
  const notBefore = Math.ceil(Math.max(retryAt ?? 0, limitedAt + (retryAt ? 1 : pause)));
  return { run: { state: "queued", notBefore, limitedAt, setbacks: run.setbacks + 1 } };
}

async function converse(job: Job, workspace: Workspace, notes: string[]): Promise<Ending> {
  try {
    await repairSubmodules(workspace.worktree);
    const skill = await chosenSkill(job);
    job.isScripted = !!skill?.script;
    if (skill?.script) return { type: "complete", message: await runScript(job, workspace, skill) };
    await laySkillsIn(job, workspace);
    job.conversation = new Conversation(job, workspace);
    return await job.conversation.run(notes);
  } catch (error) {
    if (!isFinish(error)) throw error;
    return { type: "complete", message: "The run was told to finish early, so this is the work as it stood." };
  } finally {
    job.conversation = undefined;
  }
}

/** Has the agent work until its result passes the check, or until the run must wait. */
async function work(job: Job, workspace: Workspace): Promise<void> {
  let notes = [...reasonsToGoOn(job.run), ...workspace.notes];
  let toldOfMarkers = false;
  const end = (transition: Transition): Promise<void> => markUnmerged(job, workspace).then(() => job.end(transition));
  for (let round = 1; ; ) {
    if (job.run.handedIn === null) {
      if (job.finishesEarly) job.halt("finish");
      const ending = await converse(job, workspace, notes);
      const message = ending.message.slice(-ACCOUNT_CHARACTERS);
      const { fallbackModel } = job.runtime.settings;
      if (ending.type === "blocked") return end(asking(job.runtime, "question", message, ending.code));
      if (ending.type === "split") {
        await saveWork(workspace);
        return end({ run: { state: "succeeded", summary: "It split the task." }, releases: true });
      }
      if (ending.type === "rate_limited") {
        job.print(`Rate limited: ${message}\n`);
        if (!fallbackModel || job.run.fallbackModel) return end(backingOff(job, ending));
        await job.write({ run: { fallbackModel } });
        notes = ["Go on with the task.", ...workspace.notes];
        continue;
      }
      await job.write({ run: { state: "running", question: null, handedIn: message } });
    }
    if (job.finishesEarly) job.beginFinishing();
    const saved = await saveWork(workspace);
    const markers = await judgeMarkers(job, workspace, saved, toldOfMarkers);
    if (markers && "ask" in markers) return end(markers.ask);
    if (markers) {
      await job.write({ run: { handedIn: null, question: null } });
      [notes, toldOfMarkers] = [[markers.tell], true];
      continue;
    }
    const { check: command } = job.runtime.settings;
    const check = command ? await runCheck(job, workspace, command) : null;
    if (check === undefined) continue;
    if (!check || check.passed) {
      if (await handIn(job, workspace, saved, check)) return;
      job.beginStep("Passing on what was written meanwhile");
      await job.write({ run: { handedIn: null } });
      notes = ["That came before your work was handed in. Act on it, and submit again."];
      continue;
    }
    await job.write({ run: { handedIn: null, check } });
    const output = quoted(check.output.slice(-4000));
    // With no thread there is nobody to mend it.
    if (round++ === CHECK_ROUNDS || job.finishesEarly || !job.run.thread)
      fail("AGENT_FAILED", `The check does not pass: ${command}\n\n${output}`);
    notes = [`The check failed, so the work was not handed in. Mend it, and submit again. It printed:\n${output}`];
  }
}

/** False if the agent has something to hear first. */
async function handIn(job: Job, workspace: Workspace, saved: Saved, check: CheckResult | null): Promise<boolean> {
  try {
    await job.requireAllHeard();
    await submit(job, workspace, saved, check);
    return true;
  } catch (error) {
    if (error instanceof UnheardText) return false;
    throw error;
  }
}

/** What goes wrong before the worktree is ready is none of the agent's doing. */
function inRunnersName({ run }: Job, transition: Transition): Transition {
  const { message, ...edit } = transition.task ?? {};
  return message ? { ...transition, task: { ...edit, also: [runnerComment(run, message)] } } : transition;
}

/** Undefined if a `finish` cut the check short. It must then be run again, since the work is being handed in. */
async function runCheck(job: Job, { worktree }: Workspace, command: string): Promise<CheckResult | undefined> {
  job.beginStep(`Checking: ${command}`);
  return runConfined(job, worktree, command).catch((error) => (isFinish(error) ? undefined : Promise.reject(error)));
}

function transitionAfter(job: Job, error: unknown): Transition {
  const cause = job.signal.aborted && !isFinish(job.signal.reason) ? job.signal.reason : error;
  if (!(cause instanceof Halt)) return failing("failed", (cause as Error).message, (cause as Advice).next);
  if (cause.why === "timed_out")
    return failing("timed_out", `The run reached its time limit of ${job.runtime.limits.minutes} min.`);
  if (cause.why === "interrupted") return stopping("It was interrupted.");
  return { run: job.isAsking ? {} : { state: "queued" } };
}

/** The same in each of a task's jobs, since set-up may have written it into a file. The system hands out none of these. */
const usualPort = ({ id }: TaskSummary): number => 20_000 + (Number.parseInt(id.slice(-8), 16) % 10_000);

/** Works on a claimed run until it ends or must wait. However that comes about, the run and its task say so. */
export async function executeJob(job: Job, task: TaskSummary): Promise<void> {
  let workspace: Workspace | undefined;
  let free: FreePort | undefined;
  try {
    job.startClock();
    free = await freePort(job.runtime.settings.reach, usualPort(task));
    job.port = free.port;
    job.setStep("Preparing the worktree");
    workspace = await prepareWorkspace(job, task);
    await work(job, workspace);
  } catch (error) {
    const transition = transitionAfter(job, error);
    if (workspace && transition.run.state !== "queued" && !job.isAsking) await saveWork(workspace).catch(() => {});
    if (workspace) await markUnmerged(job, workspace).catch(() => {});
    if (transition.task?.message) job.print(`${transition.task.message}\n`);
    await job.end(workspace ? transition : inRunnersName(job, transition)).catch((late) => {
      if (!(late instanceof Halt)) throw late;
      // Someone else has ended the run, so only its time and tokens are left to record.
      return changeRun(job.runtime, job.run.id, () => ({ run: job.progress() }));
    });
  } finally {
    job.stopwatch.stop();
    free?.release();
  }
}
