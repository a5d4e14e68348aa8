import { quoted } from "@openmates/agents/tools";
import { type StoredRun, verdictOn } from "@openmates/automation/records/run";
import { fail, type TaskSummary } from "@openmates/sdk";
import { asking, failing, type Move, stopping } from "../runs/transitions.ts";
import { judgeMarkers } from "./conflicts.ts";
import { Conversation, type Ending } from "./conversation.ts";
import { checkWork, saveWork, submit } from "./hand-in.ts";
import { Halt, type Job } from "./job.ts";
import { chosenSkill, layIntoWorktree, runScript } from "./skills.ts";
import { prepare, type Workplace } from "./workspace.ts";

const CHECK_ROUNDS = 3;
const MOST_SETBACKS = 10;
const FIRST_BACKOFF_SECONDS = 30;
const LONGEST_BACKOFF_SECONDS = 3600;
const ACCOUNT_CHARACTERS = 20_000;

/** Why a thread that has worked before is addressed again, where the task's own text does not say. */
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
      ? "The reviewer sent your work back. Make the changes that were asked for, and hand it in again."
      : "Go on with the task.",
  ];
}

function backingOff({ run, site }: Job, { message, retryAt }: Extract<Ending, { type: "rate_limited" }>): Move {
  if (run.setbacks >= MOST_SETBACKS) return failing("failed", `The agent's rate limit did not lift. ${message}`);
  const pause = Math.min(FIRST_BACKOFF_SECONDS * 2 ** run.setbacks, LONGEST_BACKOFF_SECONDS);
  const notBefore = Math.ceil(Math.max(retryAt ?? 0, site.project.session.now() + (retryAt ? 1 : pause)));
  return { run: { state: "queued", notBefore, setbacks: run.setbacks + 1 } };
}

async function converse(job: Job, workplace: Workplace, notes: string[]): Promise<Ending> {
  try {
    const skill = await chosenSkill(job);
    if (skill?.script) return { type: "complete", message: await runScript(job, workplace, skill) };
    await layIntoWorktree(job, workplace);
    job.conversation = new Conversation(job, workplace);
    return await job.conversation.hold(notes);
  } catch (error) {
    if (!(error instanceof Halt) || error.why !== "finish") throw error;
    return { type: "complete", message: "The run was told to finish early, so this is the work as it stood." };
  } finally {
    job.conversation = undefined;
  }
}

async function work(job: Job, workplace: Workplace): Promise<void> {
  let notes = [...reasonsToGoOn(job.run), ...workplace.notes];
  let toldOfMarkers = false;
  for (let round = 1; ; ) {
    const finishesEarly = (): boolean => job.run.orders.some(({ type }) => type === "finish");
    if (job.run.handedIn === null) {
      if (finishesEarly()) job.halt("finish");
      const ending = await converse(job, workplace, notes);
      const message = ending.message.slice(-ACCOUNT_CHARACTERS);
      const { fallbackModel } = job.site.own;
      if (ending.type === "blocked") return job.end(() => asking(job.site, "question", message, ending.code));
      if (ending.type === "split") {
        await saveWork(workplace);
        return job.end(() => ({ run: { state: "succeeded", summary: "It split the task." }, releases: true }));
      }
      if (ending.type === "rate_limited") {
        job.print(`Rate limited: ${message}\n`);
        if (!fallbackModel || job.run.fallbackModel) return job.end(() => backingOff(job, ending));
        await job.write(() => ({ run: { fallbackModel } }));
        notes = ["Go on with the task.", ...workplace.notes];
        continue;
      }
      await job.write(() => ({ run: { state: "running", question: null, handedIn: message } }));
    }
    if (finishesEarly()) job.beginFinishing();
    const saved = await saveWork(workplace);
    const markers = await judgeMarkers(job, workplace, saved, { wasTold: toldOfMarkers, isLast: finishesEarly() });
    if (markers && "ask" in markers) return job.end(() => markers.ask);
    if (markers) {
      await job.write(() => ({ run: { handedIn: null, question: null } }));
      [notes, toldOfMarkers] = [[markers.tell], true];
      continue;
    }
    const { check: command } = job.site.own;
    const check = command ? await checkWork(job, command, workplace.worktree).catch(unlessFinish(job)) : null;
    if (check === undefined) continue;
    if (!check || check.passed) return submit(job, workplace, saved, check);
    await job.write(() => ({ run: { handedIn: null, check } }));
    const output = quoted(check.output.slice(-4000));
    // With no thread there is nobody to mend it.
    if (round++ === CHECK_ROUNDS || finishesEarly() || !job.run.thread)
      fail("AGENT_FAILED", `The check does not pass: ${command}\n\n${output}`);
    notes = [`The check failed, so the work was not handed in. Mend it, and submit again. It printed:\n${output}`];
  }
}

/** A `finish` that comes during the check asks for what is already happening. */
const unlessFinish =
  (job: Job) =>
  (error: unknown): undefined => {
    if (!(error instanceof Halt) || error.why !== "finish") throw error;
    job.beginFinishing();
  };

function moveAfter(job: Job, error: unknown): Move {
  const cause = job.signal.aborted && job.signal.reason.why !== "finish" ? job.signal.reason : error;
  if (!(cause instanceof Halt)) return failing("failed", (cause as Error).message);
  if (cause.why === "timed_out")
    return failing("timed_out", `The run reached its time limit of ${job.site.limits.minutes} min.`);
  if (cause.why === "interrupted") return stopping("It was interrupted.");
  return { run: job.isAsking ? {} : { state: "queued" } };
}

/** Works on a claimed run until it ends or must wait. However that comes about, the run and its task say so. */
export async function carryOut(job: Job, task: TaskSummary): Promise<void> {
  let workplace: Workplace | undefined;
  try {
    job.startClock();
    job.setStep("Preparing the worktree");
    workplace = await prepare(job, task);
    await work(job, workplace);
  } catch (error) {
    const move = moveAfter(job, error);
    if (workplace && move.run.state !== "queued" && !job.isAsking) await saveWork(workplace).catch(() => {});
    if (move.task?.message) job.print(`${move.task.message}\n`);
    await job.end(() => move).catch((late) => (late instanceof Halt ? job.closeStopped() : Promise.reject(late)));
  } finally {
    job.stopClock();
  }
}
