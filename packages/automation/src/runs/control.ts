import {
  attribute,
  type Context,
  editIntents,
  fail,
  type Intent,
  memberName,
  type ProjectView,
  parseInstant,
  retryWith,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { requireHeeded } from "../computer/description.ts";
import { piecesOfRun } from "../consent/consent.ts";
import {
  holdsTask,
  newestRun,
  ORDERS,
  OUTPUT,
  orderIntent,
  RUN,
  releaseOf,
  resolveRun,
  runName,
  type StoredRun,
  stateOf,
  verdictOn,
} from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import type { RunResult, RunsDeleted } from "../results/runs.ts";
import { isOpen, STATE_NAMES } from "../states.ts";
import { showRun } from "./present.ts";
import { lastShown } from "./shown.ts";

const RUNS_PER_COMMIT = 200;

const SHORTEST_HASH = 8;

interface Target {
  view: ProjectView;
  run: StoredRun;
  task: TaskSummary;
  name: string;
  newId(): string;
}

/** Writes what `plan` says about a run that has not ended. */
async function direct(
  context: Context,
  id: string,
  plan: (target: Target) => Intent[] | Promise<Intent[]>,
): Promise<RunResult> {
  const project = await context.project();
  let runId = id;
  await project.land(async (view, newId) => {
    const { run, task } = await resolveRun(view, id);
    const [name, state] = [runName(view, run, task), await stateOf(view, run, task)];
    runId = run.id;
    if (isOpen(state)) return plan({ view, run, task, name, newId });
    const advice = suggest("To go on", "runs.retry", { id: name, continue: true });
    return fail("INVALID_STATE", `${name} has ended (${STATE_NAMES[state]}).`, advice);
  });
  return { run: await showRun(project, runId) };
}

/** Steering and answers are comments, so the task shows them and consent covers them. */
export function commentIntent(
  context: Context,
  task: TaskSummary,
  comment: string,
  content: { message: string; steer?: string },
): Intent {
  const { actor, note } = attribute(task, context.caller, {});
  return { type: "comment", task: task.id, comment, actor, content: { ...note, ...content } };
}

export function steer({ id, message, queue }: { id: string; message: string; queue?: boolean }, context: Context) {
  return direct(context, id, ({ task, newId }) => [
    commentIntent(context, task, newId(), { message, steer: queue ? "queue" : "now" }),
  ]);
}

export function answer({ id, message, hash = "" }: { id: string; message: string; hash?: string }, context: Context) {
  return direct(context, id, ({ run, task, name, newId }) => {
    const steering = suggest("To tell it something", "runs.steer", { id: name, message: null });
    const deciding = suggest("Its computer's owner approves or denies it", "runs.approve", { id: name });
    if (!run.question) fail("INVALID_STATE", `${name} has asked nothing.`, steering);
    if (run.question.kind === "permission") fail("INVALID_STATE", `${name} asks for a permission.`, deciding);
    if (!run.question.hash.startsWith(hash))
      fail("VERSION_CONFLICT", `${name} now asks another question.`, suggest("Read it", "runs.show", { id: name }));
    return [commentIntent(context, task, newId(), { message })];
  });
}

export async function snooze({ id, ...input }: { id: string; until?: string | number }, context: Context) {
  const now = context.session.now();
  const until = await parseInstant(input.until ?? now + 86_400, now);
  if (until <= now) fail("USAGE", "A snooze must end in the future.");
  return direct(context, id, ({ run, name }) => {
    const question = run.question ?? fail("INVALID_STATE", `${name} has no question to snooze.`);
    return [orderIntent(run, { type: "snooze", question: question.hash, until })];
  });
}

export function finish({ id }: { id: string }, context: Context) {
  return direct(context, id, async ({ view, run, name }) => {
    if (!run.work) fail("INVALID_STATE", `${name} has not begun, so it has nothing to hand in.`);
    await requireHeeded(view, run.computer);
    return [orderIntent(run, { type: "finish" })];
  });
}

export function stop({ id }: { id: string }, context: Context) {
  return direct(context, id, async ({ view, run, task, newId }) => [
    orderIntent(run, { type: "stop" }),
    ...(holdsTask(run, task) ? await editIntents(view, task, releaseOf(task), { caller: context.caller, newId }) : []),
  ]);
}

export function decide(type: "approve" | "deny", { id, hash }: { id: string; hash?: string }, context: Context) {
  return direct(context, id, async ({ view, run, task, name }) => {
    if (run.owner !== view.account) {
      fail("FORBIDDEN", `Only ${await memberName(view, run.owner)}, whose computer runs ${name}, can ${type} this.`);
    }
    if (type === "approve") await requireHeeded(view, run.computer);
    const requests = [run.question?.kind === "permission" ? run.question : null, run.approval].flatMap((request) =>
      request && !verdictOn(run, request.hash) ? request : [],
    );
    if (requests.length === 0) fail("INVALID_STATE", `${name} waits for no approval.`);
    const again = suggest("Read it, and pass the hash that is shown with it", "runs.show", { id: name });
    const changed = (): never => fail("VERSION_CONFLICT", `What ${name} asks about has changed.`, again);
    if (hash !== undefined && hash.length < SHORTEST_HASH)
      fail("USAGE", `A hash has at least ${SHORTEST_HASH} digits.`);
    if (hash === undefined && requests.length > 1) fail("AMBIGUOUS_ID", `${name} asks about two things.`, again);
    const request = requests.find((asked) => asked.hash.startsWith(hash ?? "")) ?? changed();
    const unseen = hash === undefined && (await lastShown(view, task.id)).requests?.includes(request.hash) === false;
    if (type === "approve" && unseen) changed();
    if (!("pieces" in request)) return [orderIntent(run, { type, hashes: [request.hash] })];
    if (type === "approve") {
      const current = new Set((await piecesOfRun(view, task, run)).map((piece) => piece.hash));
      if ((request.revised && hash === undefined) || !request.pieces.every((piece) => current.has(piece))) changed();
    }
    return [orderIntent(run, { type, hashes: [request.hash, ...request.pieces] })];
  });
}

/** A run that has ended may still hold the commit that awaits review. */
async function isNeeded(view: ProjectView, run: StoredRun): Promise<boolean> {
  const task = await view.task(run.task);
  if (isOpen(await stateOf(view, run, task))) return true;
  // Erasing a task erases its runs, so one with no task is in the trash, and comes back with it.
  if (!task) return true;
  return !!task.card.merge && task.status !== "cancelled" && (await newestRun(view, task.id))?.id === run.id;
}

async function erasures(view: ProjectView, ids: string[]): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const id of ids) for (const type of [RUN, ORDERS, OUTPUT]) intents.push(...(await type.erase(view, id)));
  return intents;
}

export async function deleteRun({ id }: { id: string }, context: Context): Promise<RunsDeleted> {
  await (await context.project()).land(async (view) => {
    const { run, task } = await resolveRun(view, id);
    if (!(await isNeeded(view, run))) return erasures(view, [run.id]);
    const name = runName(view, run, task);
    return fail("INVALID_STATE", `${name} is open, or its work is not merged. Stop it or decide on it first.`);
  });
  return { deleted: 1 };
}

export async function clearRuns(
  { only, confirm }: { only?: string[]; confirm?: boolean },
  context: Context,
): Promise<RunsDeleted> {
  const advice = retryWith("To go ahead", { confirm: true });
  const what = only ? "these runs and their output" : "every ended run and its output";
  if (!confirm) fail("USAGE", `Clearing erases ${what} for good.`, advice);
  const project = await context.project();
  const ids = await RunIndex.use(project, true, async (view, index) => {
    const ended: string[] = [];
    const named: StoredRun[] = [];
    for (const id of only ?? []) named.push((await resolveRun(view, id)).run);
    for await (const run of only ? named : index.newestFirst()) if (!(await isNeeded(view, run))) ended.push(run.id);
    return [...new Set(ended)];
  });
  for (let start = 0; start < ids.length; start += RUNS_PER_COMMIT)
    await project.land((view) => erasures(view, ids.slice(start, start + RUNS_PER_COMMIT)));
  return { deleted: ids.length };
}
