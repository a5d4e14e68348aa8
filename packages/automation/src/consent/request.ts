import {
  type Assignee,
  type Author,
  assignedAi,
  assigneeAfter,
  authorOf,
  idsOf,
  keysOf,
  type LogEvent,
  nameOf,
  type ProjectView,
  removedDevices,
  signedByAny,
  type TaskSummary,
} from "@openmates/sdk";
import { MEMORY, MEMORY_ID } from "../records/memory.ts";
import { isRunsComputer, lastMove, REQUEST, RUN, runsOf, type StoredRun } from "../records/run.ts";
import { SKILL, skillId } from "../records/skill.ts";
import { splitBehind } from "../records/split.ts";
import { signer } from "../trust/authors.ts";
import { liftedHolds } from "./lifted-holds.ts";
import { type Piece, piece } from "./pieces.ts";

const senderOf = ({ sender, senderDevice }: StoredRun): Author => signer(sender, senderDevice);

const writerOf = async (view: ProjectView, event: LogEvent): Promise<Author> =>
  authorOf(view, event, await view.open(event, "note"));

/**
 * The AI that a task is assigned to, and whoever chose it. Taking an assignment off chooses the computer's default,
 * so that counts too if it came after entry `since`.
 */
async function assignment(view: ProjectView, task: string, since: number, until: number) {
  let assignee: Assignee = null;
  let choice: LogEvent | undefined;
  for await (const event of view.events(task)) {
    if (event.at[0] >= until) break;
    const [before, after] = [assignedAi(assignee), assignedAi(assigneeAfter(event.change, event.account, assignee))];
    assignee = assigneeAfter(event.change, event.account, assignee);
    if (after === before) continue;
    // A claim assigns by itself, and its release only takes that back.
    const wasNamed = choice && "assignee" in choice.change && !!choice.change.assignee;
    choice = after || (wasNamed && event.at[0] > since) ? event : undefined;
  }
  return { assigned: assignedAi(assignee) ?? undefined, assigners: choice ? [await writerOf(view, choice)] : [] };
}

/** The task's last move to where a runner finds it, the edit that last turned auto-claim on, and any restoring since. */
async function startsOf(view: ProjectView, task: string, until: number): Promise<LogEvent[]> {
  const starters: LogEvent[] = [];
  let restorers: LogEvent[] = [];
  let wasOn = false;
  for await (const event of view.events(task)) {
    if (event.at[0] >= until) break;
    const card = await view.open(event, "card");
    if (event.lifecycle) [starters[0], restorers] = [event, []];
    if (event.change.type === "task.restore") restorers = [event];
    if (card?.autoClaim && !wasOn) starters[1] = event;
    if (card) wasOn = !!card.autoClaim;
  }
  return [...(wasOn ? starters : starters.slice(0, 1)), ...restorers];
}

/** An automatic retry copies the request before it, which nobody has consented to if it never began. */
async function copiedFrom(view: ProjectView, run: StoredRun): Promise<StoredRun | undefined> {
  for await (const earlier of runsOf(view, run.task)) {
    if (earlier.id === run.id || earlier.createdSeq > (run.createdSeq || Infinity)) continue;
    if (earlier.claimed) return undefined;
    if (!isAutomatic(earlier)) return earlier;
  }
}

/** Only a run's own computer can say that nobody sent it. */
const isAutomatic = (run: StoredRun): boolean => run.automatic && isRunsComputer(run, run.sender, run.senderDevice);

/** What a run is asked to work with, and everyone who chose that or started it, before entry `until`. */
async function requestOf(view: ProjectView, task: TaskSummary, run: StoredRun | undefined, until = Infinity) {
  const sent = run && !isAutomatic(run) ? run : undefined;
  const copied = !sent && run?.trigger === "retry" ? await copiedFrom(view, run) : undefined;
  const chosen = sent ?? copied;
  const starts = sent ? [] : await startsOf(view, task.id, until);
  const asked = sent?.createdSeq ?? Math.max(...starts.map(({ at }) => at[0]));
  const senders: Author[] = [];
  for (const event of starts) senders.push(await writerOf(view, event));
  if (chosen) senders.push(senderOf(chosen));
  // A run takes its agent into its record as it begins.
  const named =
    sent && (sent.claimed ? (await REQUEST.read(view, sent.id, { oldestFirst: true }))?.value.agent : sent.agent);
  const { assigned, assigners = [] } = named ? {} : await assignment(view, task.id, sent?.createdSeq ?? 0, until);
  senders.push(...assigners);
  // A split chooses what the sender left open, so whoever split the task has a part in the request.
  const split = await splitBehind(view, task);
  const agent = named || (assigned ?? copied?.agent ?? split?.agent);
  const skill = chosen?.skill ?? split?.subtasks.find((subtask) => subtask.task === task.id)?.skill;
  if (split && ((split.agent && !named) || (skill && !sent?.skill))) senders.push(signer(split.account, split.device));
  return { senders, asked, about: { agent, model: chosen?.model, skill, folder: chosen?.folder } };
}

/** The entry in which a run took its task. */
async function beginningOf(view: ProjectView, run: StoredRun): Promise<number> {
  const keys = await keysOf(view, run.computer);
  let began = run.seq;
  for await (const { value, seq } of RUN.versions(view, run.id))
    if (value.claimed && keys.includes(value.computer)) began = seq;
  return began;
}

/** The devices, removed since a run began, that asked for it or wrote what its thread was told besides its task. */
async function removedSources(view: ProjectView, task: TaskSummary, run: StoredRun): Promise<Author[]> {
  const removed = await removedDevices(view);
  if (![...removed.values()].some(({ removedAt }) => removedAt > run.createdSeq)) return [];
  const began = await beginningOf(view, run);
  const since = new Map([...removed].filter(([, { removedAt }]) => removedAt > began));
  const isApproved = run.orders.some(
    ({ type, account, seq }) => type === "approve" && account === run.owner && seq < began,
  );
  const sources = [
    ...(isApproved ? [] : (await requestOf(view, task, run, began)).senders),
    ...(await MEMORY.authorsBefore(view, MEMORY_ID, began)),
    ...(run.skill ? await SKILL.authorsBefore(view, await skillId(view, run.skill), began) : []),
  ];
  return sources.filter((author) => signedByAny(since, author));
}

/** The request for a run, as a text to consent to. With no run yet, auto-claim asks. Once a run has begun, it has one only after a removal. */
export async function requestPieces(
  view: ProjectView,
  task: TaskSummary,
  run: StoredRun | undefined,
): Promise<Piece[]> {
  // Not the project's key: consent is given to this text's hash, and must outlast a change of key.
  const name = idsOf(view, task).short_id ?? nameOf(view, task);
  if (run?.claimed) {
    const sources = await removedSources(view, task, run);
    const devices = [...new Set(sources.map(({ device }) => device))].sort();
    const text = `Go on with ${name}, which began on the word of a device that has since been removed`;
    return sources.length > 0 ? [piece(task, "request", `${run.id} ${devices}`, text, sources)] : [];
  }
  const { senders, asked, about } = await requestOf(view, task, run);
  const details = Object.entries(about).flatMap(([setting, value]) => (value ? `${setting} ${value}` : []));
  const place = run && !isAutomatic(run) ? run.id : String((await lastMove(view, task.id)).at[0]);
  const request = piece(task, "request", place, [`Run ${name}`, ...details].join(", "), senders);
  const lifted = await liftedHolds(view, task, asked);
  const text = `Begin ${name}, although a browser changed what it waited for`;
  return lifted ? [request, piece(task, "request", `lifted ${lifted.seq}`, text, lifted.authors)] : [request];
}
