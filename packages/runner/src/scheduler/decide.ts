import {
  approvalFor,
  type Consent,
  consentFor,
  isAnswer,
  isMisled,
  unheardBy,
  wroteInRun,
} from "@openmates/automation/consent/consent";
import { sourcesOf } from "@openmates/automation/consent/pieces";
import { median } from "@openmates/automation/insight/median";
import {
  newestRun,
  newRunIntent,
  readRun,
  runId,
  runsOf,
  type StoredRun,
  stateOf,
  summaryOfEnding,
  verdictOn,
} from "@openmates/automation/records/run";
import { RunIndex } from "@openmates/automation/records/run-index";
import { type RunRequest, runSchema } from "@openmates/automation/records/run-schema";
import { expiryOf } from "@openmates/automation/runs/present";
import { likeRun } from "@openmates/automation/runs/send";
import { wantsRun } from "@openmates/automation/runs/status";
import { nextTry } from "@openmates/automation/split/tries";
import { isActive, isOpen } from "@openmates/automation/states";
import {
  assignedAccount,
  assignedAi,
  authorOf,
  nameOf,
  type ProjectView,
  type TaskEdit,
  type TaskSummary,
} from "@openmates/sdk";
import { defaultAgent } from "../config/config.ts";
import type { Wait } from "../config/limits.ts";
import { isScripted } from "../job/skills.ts";
import { losing } from "../job/unmerged.ts";
import { type Decision, failing, stopping, type Transition } from "../runs/transitions.ts";
import { type Situation, whyWait } from "./admission.ts";

const MOST_CRASHES = 2;
const NEEDS_APPROVAL: Transition["notice"] = ["approval", "Its text waits for your approval."];
const ESTIMATE_FROM = 15;
const ESTIMATE_LOOKS_AT = 40;

/** What a run on this computer needs next. With `begins`, the transition claims it, and a job follows. */
export interface RunDecision extends Decision {
  begins?: boolean;
  wait?: Wait;
}

/** Drops a transition that would change nothing, since each one is a commit. */
function settle(run: StoredRun, transition: Transition, wait?: Wait): RunDecision {
  const differs = Object.entries(transition.run).some(([field, value]) => field !== "next" && run[field] !== value);
  return { run, transition: differs ? transition : undefined, wait };
}

/** The median time of the agent's recent successful runs. */
async function estimate(view: ProjectView, agent: string | undefined): Promise<number | null> {
  const times: number[] = [];
  let looked = 0;
  for await (const run of (await RunIndex.read(view)).newestFirst()) {
    if (run.state === "succeeded" && run.agent === agent) times.push(run.seconds);
    if (times.length === ESTIMATE_FROM || ++looked === ESTIMATE_LOOKS_AT) break;
  }
  const middle = median(times);
  return middle === null ? null : Math.ceil(middle);
}

/** The thread that a run continues, if that is one of this computer's own. */
async function inheritance(view: ProjectView, run: StoredRun, agent: string | undefined): Promise<Transition["run"]> {
  const earlier = run.continues === null ? undefined : await readRun(view, runId(run.task, run.continues));
  if (!earlier?.thread || earlier.computer !== run.computer || earlier.agent !== agent) return {};
  return { thread: earlier.thread, threads: [earlier.thread], heard: earlier.heard, depth: earlier.depth };
}

async function begin(situation: Situation, task: TaskSummary, run: StoredRun): Promise<RunDecision> {
  const { view, runtime, load } = situation;
  const planned = run.claimed ? undefined : await nextTry(view, task);
  const skill = run.skill ?? planned?.skill ?? null;
  const preferred = (await isScripted(view, { ...run, skill }))
    ? (assignedAi(task.assignee) ?? undefined)
    : (run.agent ?? assignedAi(task.assignee) ?? planned?.agent ?? defaultAgent(runtime));
  const wait = await whyWait({ ...situation, task, run: { ...run, skill }, agent: preferred });
  if (wait) {
    const { reason, next = null } = wait;
    return settle(run, { run: { state: "queued", waitsFor: reason, next }, notice: ["waiting", reason] }, wait);
  }
  const first: Transition["run"] = run.claimed
    ? {}
    : {
        ...(await inheritance(view, run, preferred)),
        claimed: true,
        agent: preferred ?? null,
        model: run.model ?? (defaultAgent(runtime) === preferred ? runtime.settings.model : undefined) ?? null,
        skill,
        effort: planned?.effort ?? null,
        startedAt: load.now,
        estimate: await estimate(view, preferred),
        approval: null,
      };
  const deadline = load.now + Math.max(0, Math.ceil(runtime.limits.minutes * 60 - run.seconds));
  const claimThread = first.thread ?? run.thread ?? run.id;
  const transition: Transition = {
    run: { ...first, state: "connecting", waitsFor: null, next: null, notBefore: null, deadline },
    task: { action: task.claim ? undefined : "claim", status: "in_progress", set: { claimThread, ran: true } },
    notice: ["started", run.claimed ? "It goes on." : "It begins."],
  };
  return { run, transition, begins: true };
}

function isAnswered(run: StoredRun, consent: Consent): boolean {
  if (!run.question || run.state === "queued" || run.orders.some(({ type }) => type === "finish")) return true;
  if (run.question.kind === "permission") return verdictOn(run, run.question.hash) !== undefined;
  const heard = new Set(run.heard);
  return unheardBy(run, consent, heard).some((piece) => isAnswer(piece, heard));
}

/** Decides on an open run of this computer on which no process is at work. */
export async function decideOpenRun(
  situation: Situation,
  task: TaskSummary | undefined,
  run: StoredRun,
): Promise<RunDecision> {
  const { view, runtime, load } = situation;
  const state = await stateOf(view, run, task);
  if (!task || !isOpen(state)) {
    const summary = summaryOfEnding(state);
    return { run, transition: { run: { state, summary }, notice: ["stopped", summary] } };
  }
  if (isActive(state)) {
    if (run.crashes >= MOST_CRASHES)
      return { run, transition: losing(run, "The runner died during this run three times.") };
    return { run, transition: { run: { state: "queued", crashes: run.crashes + 1 } } };
  }
  const consent = await consentFor(view, task, run, runtime.settings.trust);
  const approval = approvalFor(consent.pending, run);
  const heard = new Set(run.heard);
  const isDenied = verdictOn(run, (run.claimed ? approval : run.approval)?.hash) === "deny";
  if (isDenied || (run.claimed && isMisled({ ...consent, pending: [] }, heard))) {
    return { run, transition: stopping("Its computer's owner denied it.") };
  }
  const notice = approval && approval !== run.approval ? NEEDS_APPROVAL : undefined;
  if (!isAnswered(run, consent)) {
    const until = expiryOf(run) + load.now - load.settledNow;
    if (until <= load.now)
      return { run, transition: failing("timed_out", "Nobody answered the run's question in time.") };
    return settle(
      run,
      { run: { state: approval ? "needs_approval" : "waiting", approval }, notice },
      { reason: "It waits for an answer.", until },
    );
  }
  // A thread that is under way goes on without the text that it may not have, unless it has had it.
  if (approval && (!(run.claimed && run.thread) || isMisled(consent, heard)))
    return settle(run, { run: { state: "needs_approval", approval, waitsFor: null, next: null }, notice });
  return begin(situation, task, run);
}

/** How many runs led to this task: one more than for the run whose agent created it. */
async function depthOf(view: ProjectView, task: TaskSummary): Promise<number> {
  const { value: creation } = await view.events(task.id, { limit: 1 }).next();
  const author = await authorOf(view, creation, await view.open(creation, "note"));
  if (!author.ai) return 0;
  for (const above of await sourcesOf(view, task))
    for await (const run of runsOf(view, above.id)) if (wroteInRun(author, run)) return run.depth + 1;
  return 0;
}

/** Decides on a ready task that nobody has sent here. Undefined unless this computer should claim it or ask about it. */
export async function decideReadyTask(situation: Situation, task: TaskSummary): Promise<RunDecision | undefined> {
  const { view, runtime, load } = situation;
  const computer = view.device;
  const last = await newestRun(view, task.id);
  // A computer whose owner has yet to approve the text does not keep the task from one that trusts it.
  const outbids =
    last?.automatic &&
    last.trigger === "auto_claim" &&
    last.state === "needs_approval" &&
    !last.claimed &&
    last.computer !== computer;
  const wanted =
    outbids && task.card.autoClaim && isOpen(await stateOf(view, last, task))
      ? "auto_claim"
      : await wantsRun(view, task, last);
  const retries = wanted === "retry" && last?.computer === computer;
  const takesOver = wanted === "retry" && task.card.autoClaim && last && (await stateOf(view, last, task)) === "lost";
  if (!retries && !takesOver && wanted !== "auto_claim") return undefined;
  if (!retries && (assignedAccount(task.assignee) ?? view.account) !== view.account) return undefined;

  const request: RunRequest = retries
    ? { ...likeRun(last, "retry", false), agent: assignedAi(task.assignee) ?? last.agent }
    : { computer, trigger: "auto_claim" };
  const { id } = await newRunIntent(view, task.id, request);
  const value = runSchema().parse({ ...request, automatic: true, depth: await depthOf(view, task) });
  const people = { sender: view.account, senderDevice: computer, owner: view.account };
  const unwritten = { number: 0, createdAt: load.now, createdSeq: 0, seq: 0, orders: [] };
  const run: StoredRun = { ...value, ...people, ...unwritten, id, task: task.id };
  const decision = await begin(situation, task, run);
  if (!decision.begins) return { run, wait: decision.wait };

  if (run.depth >= runtime.limits.chain) {
    const text = `It was not run, because ${run.depth} runs in a row have each started the next, which is the limit.`;
    const next = { purpose: "A person can start it with", operation: "tasks.run", input: { id: nameOf(view, task) } };
    const blocked: TaskEdit = { status: "blocked", set: { blocked: { code: "other", text } } };
    const stopped = { state: "stopped", summary: text, next } as const;
    return { run, transition: { run: stopped, task: blocked, notice: ["stopped", text] } };
  }
  const approval = approvalFor((await consentFor(view, task, run, runtime.settings.trust)).pending, run);
  if (!approval) return decision;
  if (!outbids) return { run, transition: { run: { state: "needs_approval", approval }, notice: NEEDS_APPROVAL } };
}
