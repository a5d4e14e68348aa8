import { type Intent, isClosed, type ProjectView, type TaskSummary, taskFactsSchema } from "@openmates/sdk";
import { type Field, type FullTicket, naming, type Ticket } from "../tracker/service.ts";
import type { Bridge } from "./bridge.ts";
import { incomingComments, noteFrom } from "./comments.ts";
import { digestOf, fitted, labelsOf } from "./fields.ts";
import { isHeld, type Lease } from "./lease.ts";
import { pullFields } from "./pull-fields.ts";
import { lastMove, pullStatus } from "./pull-status.ts";
import { followQuestion } from "./resolved.ts";
import { type Checkpoint, sourceOf } from "./settings.ts";
import { type IdMaker, readSynced, type SyncedTask, type SyncState, syncRecord } from "./state.ts";
import { statusOf } from "./statuses.ts";
import type { Outcome, Tally } from "./tally.ts";

/** Leaves room in a commit. The rest follow in the next. */
const MOST_COMMENTS = 500;
/** Notion's times of change count whole minutes. */
const SETTLING_MS = 120_000;

/** One round of a bridge: what all its steps share. */
export interface Round extends Bridge {
  idOf: IdMaker;
  tally: Tally;
  dryRun: boolean;
  checkpoint: Checkpoint;
  /** Tickets that are still to be read. */
  cards: Set<string>;
  /** Tasks that may have something to send. */
  tasks: Set<string>;
}

/** When tickets were read: the newest entry known beforehand, and the service's time. */
export interface ReadPoint {
  seq: number;
  time: number;
  lease?: Lease;
}

type Part = keyof NonNullable<FullTicket["accounted"]>;

export type Pulled = Outcome & { intents: Intent[] };

/** The ticket's task: the one made from it, the one that it was made for, or one from an import that it was joined to. */
export async function syncedTaskOf(view: ProjectView, round: Round, ticket: Pick<Ticket, "id"> & Partial<Ticket>) {
  const own = await readSynced(view, round.idOf("task", ticket.id));
  if (own) return own;
  const named = ticket.identifier ? await view.aliased(ticket.identifier) : [];
  for (const id of [ticket.mark ?? ticket.id, ...named.map((task) => task.id)]) {
    const synced = await readSynced(view, id);
    // A copy of a published page has the same mark, and is a ticket of its own.
    if (synced?.state.source === sourceOf(round.settings) && (synced.state.card ?? ticket.id) === ticket.id)
      return synced;
  }
  return undefined;
}

/** Whether a ticket with no task gets one. One whose task was deleted does not. */
export async function isNewWork(view: ProjectView, { settings, idOf }: Round, ticket: Ticket): Promise<boolean> {
  if (ticket.archived || statusOf(settings.statuses, ticket.column) !== "todo") return false;
  const [made, published] = [idOf("task", ticket.id), ticket.mark ?? ticket.id];
  const known = await view.knownTasks([made, published]);
  const { deleted, trashed } = known.get(published) ?? {};
  return !known.has(made) && !deleted && !trashed;
}

/** A task that an import made from this ticket. */
async function importedTwin(view: ProjectView, { settings }: Round, ticket: Ticket): Promise<TaskSummary | undefined> {
  for (const task of await view.aliased(ticket.identifier)) {
    const facts = taskFactsSchema().safeParse((await view.current(task.id, "body")).content?.imported).data;
    const isTwin = facts?.source === settings.service && task.card.title === ticket.fields.title;
    if (isTwin && !(await readSynced(view, task.id))) return task;
  }
  return undefined;
}

function stamp(
  { updatedAt, accounted }: FullTicket,
  { time }: ReadPoint,
): Pick<SyncState, "asOf" | "settled" | "accountedAt"> {
  const accountedAt = accounted && Math.max(...Object.values(accounted));
  return { asOf: updatedAt, settled: time - updatedAt > SETTLING_MS || undefined, accountedAt };
}

/** Whether the history shows a change to each part since the last reading. An earlier one explains nothing new. */
function isAccounted({ accounted }: FullTicket, state: SyncState, parts: Part[]): boolean {
  const since = Math.max(state.asOf ?? 0, state.accountedAt ?? 0);
  return !accounted || (parts.length > 0 && parts.every((part) => accounted[part] > since));
}

const newComments = (view: ProjectView, round: Round, task: string, ticket: FullTicket): Promise<Intent[]> =>
  incomingComments(view, task, ticket.comments, { ...round, source: sourceOf(round.settings) });

function withComments(all: Intent[], pulled: Pulled): Pulled {
  const comments = all.slice(0, MOST_COMMENTS);
  const intents = [...pulled.intents, ...comments];
  return { ...pulled, intents, comments: comments.length, again: all.length > comments.length };
}

async function adopt(view: ProjectView, round: Round, ticket: FullTicket, reading: ReadPoint): Promise<Pulled> {
  const { settings } = round;
  const source = sourceOf(settings);
  const commentsUpTo = (await view.head()).seq;
  const state: SyncState = { source, card: ticket.id, fields: {}, move: 1, column: ticket.column?.id, commentsUpTo };
  const twin = await importedTwin(view, round, ticket);
  if (twin) return merge(view, round, { task: twin, state, version: 0, seq: 0 }, ticket, reading);

  const fields: Record<string, unknown> = {};
  for (const [field, raw] of Object.entries(ticket.fields) as [Field, string][]) {
    fields[field] = fitted(field, raw);
    state.fields[field] = { here: digestOf(fields[field]), there: digestOf(raw) };
  }
  const { description, ...rest } = fields;
  const task = round.idOf("task", ticket.id);
  const labels = labelsOf(ticket);
  const created_at = Math.floor(ticket.createdAt / 1000);
  const intents: Intent[] = [
    {
      type: "create",
      task,
      status: "todo",
      assignee: null,
      card: { title: "Untitled", ...rest, labels, ...naming(ticket.identifier), autoClaim: settings.autoClaim },
      description: description as string | undefined,
      body: { imported: { source: settings.service, id: ticket.identifier, created_at, extras: { url: ticket.url } } },
      note: noteFrom(source, [...ticket.writers, ...ticket.movers]),
    },
    syncRecord.put(task, {
      ...state,
      ...stamp(ticket, reading),
      labels: labels.map((label) => digestOf(label) as string),
    }),
  ];
  return withComments(await newComments(view, round, task, ticket), { intents, created: true });
}

async function merge(
  view: ProjectView,
  round: Round,
  synced: SyncedTask,
  ticket: FullTicket,
  reading: ReadPoint,
): Promise<Pulled> {
  const { settings, runner } = round;
  const { task, state } = synced;
  const next: SyncState = { ...state, gone: undefined };
  const intents: Intent[] = [];
  const edit = await pullFields(view, synced, ticket, next);
  const status = await pullStatus(view, synced, ticket, settings, next);
  if (status) {
    const note = noteFrom(state.source, isAccounted(ticket, state, ["column"]) ? ticket.movers : [null]);
    const starts = status === "todo" && settings.autoClaim;
    // An assignee that a claim brought goes with it, so that any runner may try again.
    const assignee = starts && task.claim?.assigned ? null : undefined;
    if (status === "approve") {
      const comment = round.idOf("approval", task.id, String(synced.version));
      intents.push(...(await runner.approval(view, task, note, comment)));
    } else {
      intents.push({ type: "edit", task: task.id, status, assignee, set: { autoClaim: starts || undefined }, note });
      Object.assign(next, { move: task.version + 1, movedThere: true });
    }
  }
  if (Object.values(edit).some(Boolean)) {
    const changed = { title: edit.set?.title, description: edit.description, labels: edit.add };
    const parts = (["title", "description", "labels"] as const).filter((part) => changed[part]);
    const note = noteFrom(state.source, isAccounted(ticket, state, parts) ? ticket.writers : [null]);
    intents.push({ type: "edit", task: task.id, ...edit, note });
  }
  const updated = intents.length > 0;
  const comments = await newComments(view, round, task.id, ticket);
  followQuestion(synced, ticket, comments.length > 0, next);
  if (JSON.stringify(next) !== JSON.stringify(state) || synced.version === 0)
    intents.push(syncRecord.put(task.id, { ...next, ...stamp(ticket, reading) }));
  return withComments(comments, { intents, updated });
}

/** Cancels the task, unless it is closed or its work awaits review. Nothing is deleted. */
async function detach(view: ProjectView, { task, state }: SyncedTask): Promise<Pulled> {
  if (state.gone) return { intents: [] };
  const cancels = !isClosed(task.status) && task.status !== "awaiting_approval";
  const move = cancels ? task.version + 1 : await lastMove(view, task);
  const intents: Intent[] = [syncRecord.put(task.id, { ...state, gone: true, move })];
  if (cancels) intents.push({ type: "edit", task: task.id, status: "cancelled", note: noteFrom(state.source, [null]) });
  return { intents, updated: cancels };
}

/** Brings a task into line with its ticket, or with the ticket's absence. It only plans. */
export async function pullInto(
  view: ProjectView,
  round: Round,
  synced: SyncedTask,
  ticket: FullTicket | undefined,
  reading: ReadPoint,
): Promise<Pulled> {
  const { state } = synced;
  if (!state.card) return { intents: [] };
  const isOthers = state.sender?.id !== reading.lease?.id && isHeld(round, state.sender);
  // Another process may have seen, or be making, a later state of the ticket than this reading.
  if (isOthers || synced.seq > reading.seq || (ticket && ticket.updatedAt < (state.asOf ?? 0)))
    return { intents: [], again: true };
  return ticket && !ticket.archived ? merge(view, round, synced, ticket, reading) : detach(view, synced);
}

export async function pullTicket(
  view: ProjectView,
  round: Round,
  ticket: FullTicket,
  reading: ReadPoint,
): Promise<Pulled> {
  const synced = await syncedTaskOf(view, round, ticket);
  if (synced) return pullInto(view, round, synced, ticket, reading);
  return (await isNewWork(view, round, ticket)) ? adopt(view, round, ticket, reading) : { intents: [] };
}
