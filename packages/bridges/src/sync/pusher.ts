// The half of a round that sends the project's changes out.
import { nameOf, type ProjectView, type TaskSummary } from "@openmates/sdk";
import type { Step } from "../tracker/service.ts";
import type { Round } from "./pull.ts";
import { pullTickets, readPoint } from "./puller.ts";
import { findUnsent, pushTask, readOwn, type Unsent } from "./push.ts";
import { changedTasks } from "./watchlist.ts";

/** For a task with no open run. */
const RESTING: Partial<Record<TaskSummary["status"], Step>> = {
  blocked: { phase: "Waiting on you" },
  failed: { phase: "Failed" },
};

/** For one round, so that thousands of waiting runs do not keep it from the next. */
const MOST_STEPS = 20;

const labelOf = (view: ProjectView, task: TaskSummary): string => task.card.aliases?.[0] ?? nameOf(view, task);

export async function pushChanges(round: Round): Promise<void> {
  const { project, runner, adapter } = round;
  const { steps } = round.checkpoint;
  const running = await runner.steps(project);
  const jobs: { id: string; name: string; unsent: Unsent | undefined; step: string | undefined }[] = [];
  await project.readLocal(async (view) => {
    for (const id of await changedTasks(view, round.checkpoint.head)) round.tasks.add(id);
    const since = round.checkpoint.head?.seq ?? 0;
    round.checkpoint.head = await view.head();
    for (const id of new Set([...round.tasks, ...running.keys(), ...Object.keys(steps)])) {
      const synced = await readOwn(view, round, id);
      const task = synced?.task;
      const unsent = task && round.tasks.has(id) ? await findUnsent(view, round, id) : undefined;
      const current = task && (running.get(id) ?? RESTING[task.status]);
      const step = current && adapter.stepText(current);
      if (!task) delete steps[id];
      // News of its ticket was passed over while it was in the trash.
      if (synced?.state.card && (synced.task.derived.restored ?? 0) > since) round.cards.add(synced.state.card);
      if (task && (unsent || step !== steps[id])) jobs.push({ id, name: labelOf(view, task), unsent, step });
      else finish(round, id);
    }
  });
  let stepsLeft = MOST_STEPS;
  // Real changes go first, and then the steps that would otherwise show something no longer true.
  const rank = ({ id, unsent }: (typeof jobs)[number]): number => (unsent ? 0 : id in steps ? 1 : 2);
  for (const { id, name, unsent, step } of jobs.sort((a, b) => rank(a) - rank(b))) {
    if (round.dryRun) {
      if (unsent) countOnly(round, unsent);
    } else if (round.tally.isDue(id) && (unsent || stepsLeft-- > 0)) {
      await sendOne(round, id, !!unsent, step).catch((error) => round.tally.failed(id, name, error));
    }
  }
}

function countOnly(round: Round, { synced, fields, move, pullRequest, comments }: Unsent): void {
  const updated = Object.keys(fields).length > 0 || !!move || !!pullRequest;
  round.tally.count("pushed", { created: !synced.state.card, updated, comments: comments.length });
  round.tasks.delete(synced.task.id);
}

async function sendOne(round: Round, id: string, hasUnsent: boolean, step: string | undefined): Promise<void> {
  if (hasUnsent) {
    const { pulled, ...pushed } = await pushTask(round, id);
    round.tally.count("pushed", pushed);
    if (pulled) round.tally.count("pulled", pulled);
    if (pushed.again) return;
  }
  if (step !== round.checkpoint.steps[id]) await showStep(round, id, step);
  finish(round, id);
}

/** A step only ever goes out and may be set twice, so it needs no lease and leaves nothing in the log. */
async function showStep(round: Round, id: string, step: string | undefined): Promise<void> {
  const { project, adapter, runner } = round;
  const reading = await readPoint(round);
  const state = (await project.readLocal((view) => readOwn(view, round, id)))?.state;
  const [ticket] = state?.card ? await adapter.tickets([state.card]) : [];
  // Its move must be read first: after this write, Notion would name the bridge as the mover.
  if (ticket && !ticket.archived && ticket.column?.id !== state?.column) return;
  if (state && ticket && !ticket.archived && ticket.step !== (step ?? null)) {
    // So must its text, where it matters who wrote it: a personal token writes in its owner's name.
    if (ticket.editors && (await runner.trusted(project.session, project.id, state.source)).authors.length > 0)
      await pullTickets(round, [ticket], reading);
    await adapter.showStep(ticket, step ?? null);
  }
  if (step) round.checkpoint.steps[id] = step;
  else delete round.checkpoint.steps[id];
}

function finish(round: Round, id: string): void {
  round.tasks.delete(id);
  if (round.tally.troubles[id]) round.tally.succeeded(id);
}
