import {
  type ActiveAi,
  type Advice,
  AI_NAMES,
  assignedAi,
  type Context,
  editIntents,
  fail,
  type Intent,
  isClosed,
  nameOf,
  type OneOrMany,
  type ProjectView,
  resolveTasks,
  retryWith,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { defaultComputer, resolveComputer } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import { requireFolder } from "../computer/settings.ts";
import { holdsTask, newestRun, newRunIntent, resolveRun, runName, type StoredRun, stateOf } from "../records/run.ts";
import { NAME_PATTERN, type RunRequest } from "../records/run-schema.ts";
import { requireSkill } from "../records/skill.ts";
import type { RunResult } from "../results/runs.ts";
import { isOpen } from "../states.ts";
import { commentIntent } from "./control.ts";
import { showRequests } from "./present.ts";

/** A request like the one that began `run`. */
export function likeRun(run: StoredRun, trigger: RunRequest["trigger"], continues: boolean): RunRequest {
  const { computer, agent, model, skill, folder } = run;
  return { computer, agent, model, skill, folder, trigger, continues: continues && run.thread ? run.number : null };
}

/** The intents that queue a run. They also move a task that is parked or has failed back to todo. */
async function queueIntents(
  view: ProjectView,
  task: TaskSummary,
  request: RunRequest,
  writer: { caller: Context["caller"]; newId(): string },
): Promise<Intent[]> {
  const name = nameOf(view, task);
  const onTask = (purpose: string, operation: string, input?: object): Advice =>
    suggest(purpose, operation, { id: name, ...input });
  const last = await newestRun(view, task.id);
  if (last && isOpen(await stateOf(view, last, task))) {
    const advice = onTask("To make way for another", "runs.stop");
    fail("ALREADY_CLAIMED", `${name} already has a run, ${runName(view, last, task)}.`, advice);
  }
  if (isClosed(task.status)) fail("INVALID_STATE", `${name} is ${task.status}. To work on it again, reopen it first.`);
  if (task.status === "awaiting_approval") {
    const advice = onTask("To have it worked on again", "tasks.reject", { message: null });
    fail("INVALID_STATE", `${name} awaits approval.`, advice);
  }
  if (task.claim && !(last && holdsTask(last, task)))
    fail("ALREADY_CLAIMED", `${name} is already claimed.`, onTask("To free it", "tasks.release"));
  const assigned = assignedAi(task.assignee);
  if (assigned === "openmates" && !request.agent)
    fail("INVALID_STATE", `${name} is assigned to the built-in assistant.`, onTask("To run that", "tasks.start"));
  if (assigned && request.agent && assigned !== request.agent) {
    const advice = onTask("Run it with that agent, or first", "tasks.edit", { assign: "unassigned" });
    fail("INVALID_STATE", `${name} is assigned to ${AI_NAMES[assigned]}.`, advice);
  }
  const moves = task.status === "todo" ? [] : await editIntents(view, task, { status: "todo" }, writer);
  return [...moves, await newRunIntent(view, task.id, request)];
}

/** What a task needs for a run: the intents that queue one, or the open one that it has. */
type Planned = Intent[] | StoredRun;

/** Queues all of the runs or none. With no runner up, those of this computer are then done one after another. */
async function queue(
  context: Context,
  detach: boolean | undefined,
  plan: (view: ProjectView, newId: () => string) => Promise<Planned[]>,
): Promise<RunResult[]> {
  const project = await context.project();
  let ids: string[] = [];
  await project.land(async (view, newId) => {
    const planned = await plan(view, newId);
    ids = planned.map((one) => ((Array.isArray(one) ? one.at(-1) : one) as { id: string }).id);
    return planned.flatMap((one) => (Array.isArray(one) ? one : []));
  });
  for (const id of detach ? [] : ids) {
    if (context.signal?.aborted) break;
    const { run } = await project.readLocal((view) => resolveRun(view, id));
    const runner = run.computer === project.session.device.id && (await localRunner(project.session));
    if (runner && !(await runner.runnerPid(project.session))) await runner.attend(context, run.task, ["run", "report"]);
  }
  const results: RunResult[] = [];
  for (const id of ids) results.push(await showRequests(context, id));
  return results;
}

interface Sending {
  id: string | string[];
  agent?: ActiveAi;
  model?: string;
  skill?: string;
  on?: string;
  folder?: string;
  continue?: boolean;
  detach?: boolean;
}

export async function send(input: Sending, context: Context): Promise<OneOrMany<RunResult>> {
  const { id, agent, model, skill, on, folder } = input;
  const { session, caller } = context;
  for (const word of [model, skill, folder]) {
    if (word !== undefined && !NAME_PATTERN.test(word))
      fail("USAGE", `"${word}" is not the name of a model, skill or folder.`);
  }
  const project = await context.project();
  const runner = await localRunner(session);
  const isNamed = on !== undefined && on.toLowerCase() !== (await runner?.name(session))?.toLowerCase();
  if (!isNamed) runner?.requireSupportedSystem(retryWith("To send it to another computer", { on: null }));
  if (runner && !isNamed && !folder) await requireFolder(session, project.id);
  const planRun = async (view: ProjectView, task: TaskSummary, newId: () => string): Promise<Planned> => {
    if (skill !== undefined) await requireSkill(view, skill);
    const computer = await (isNamed ? resolveComputer(view, on) : defaultComputer(view, runner));
    const last = await newestRun(view, task.id);
    const parked = last?.computer === computer && isOpen(await stateOf(view, last, task));
    // Asking again starts no second run. With no runner up, it is how an open one goes on.
    if (last && parked && (agent ?? last.agent) === last.agent && !model && !skill && !folder) return last;
    if (input.continue && !(last?.thread && last.computer === computer)) {
      fail("INVALID_STATE", `${nameOf(view, task)} has no earlier thread on that computer.`);
    }
    const earlier = input.continue && last ? likeRun(last, "sent", true) : undefined;
    const given = Object.entries({ agent, model, skill, folder }).filter(([, value]) => value !== undefined);
    const request: RunRequest = { ...earlier, ...Object.fromEntries(given), computer, trigger: "sent" };
    return queueIntents(view, task, request, { caller, newId });
  };
  const results = await queue(context, input.detach, async (view, newId) => {
    const planned: Planned[] = [];
    for (const task of await resolveTasks(view, id)) planned.push(await planRun(view, task, newId));
    return planned;
  });
  return typeof id === "string" ? (results[0] as RunResult) : results;
}

export async function retry(
  input: { id: string; continue?: boolean; message?: string; detach?: boolean },
  context: Context,
): Promise<RunResult> {
  const [result] = await queue(context, input.detach, async (view, newId) => {
    const { run, task } = await resolveRun(view, input.id);
    if (input.continue && !run.thread) fail("INVALID_STATE", `${runName(view, run, task)} has no thread to continue.`);
    const { message } = input;
    const told = message === undefined ? [] : [commentIntent(context, task, newId(), { message })];
    const request = likeRun(run, "retry", !!input.continue);
    return [[...told, ...(await queueIntents(view, task, request, { caller: context.caller, newId }))]];
  });
  return result as RunResult;
}
