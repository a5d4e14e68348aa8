import { type Intent, isClosed, type ProjectView, rowKey, type TaskSummary, taskFactsSchema } from "@openmates/sdk";
import type { Bridge } from "./bridge.ts";
import { incomingComments, noteFrom } from "./comments.ts";
import { naming } from "./identifier.ts";
import { isHeld, type Lease } from "./lease.ts";
import { digestOf, type IdMaker, type Link, type Linked, lastMove, linkIntent, readLinked } from "./link.ts";
import { fitted, labelsOf, pullFields } from "./pull-fields.ts";
import { pullStatus } from "./pull-status.ts";
import type { Card, Field, FullCard } from "./service.ts";
import { sourceOf } from "./settings.ts";
import { statusOf } from "./statuses.ts";

/** Leaves room in a commit. The rest follow in the next. */
const MOST_COMMENTS = 500;
/** Notion's times of change count whole minutes. */
const SETTLING_MS = 120_000;

export interface Pulling extends Bridge {
  idOf: IdMaker;
}

/** When cards were read: the newest entry known beforehand, and the service's time. */
export interface Reading {
  seq: number;
  time: number;
  lease?: Lease;
}

export interface Pulled {
  intents: Intent[];
  created?: boolean;
  updated?: boolean;
  comments?: number;
  /** The card must be read again. */
  again?: boolean;
}

async function tasksNamed(view: ProjectView, alias: string): Promise<TaskSummary[]> {
  return view.tasks(await view.index.aliased(alias));
}

/** The card's task: the one made from it, the one that it was made for, or one from an import that it was joined to. */
export async function linkedTo(view: ProjectView, bridge: Pulling, card: Pick<Card, "id"> & Partial<Card>) {
  const own = await readLinked(view, bridge.idOf("task", card.id));
  if (own) return own;
  const named = card.identifier ? await tasksNamed(view, card.identifier) : [];
  for (const id of [card.mark ?? card.id, ...named.map((task) => task.id)]) {
    const linked = await readLinked(view, id);
    // A copy of a published page has the same mark, and is a card of its own.
    if (linked?.link.source === sourceOf(bridge.settings) && (linked.link.card ?? card.id) === card.id) return linked;
  }
  return undefined;
}

/** Whether a card with no task gets one. One whose task was deleted does not. */
export async function isNewWork(view: ProjectView, { settings, idOf }: Pulling, card: Card): Promise<boolean> {
  if (card.archived || statusOf(settings.statuses, card.column) !== "todo") return false;
  const [made, published] = [idOf("task", card.id), card.mark ?? card.id].map((id) => view.log.row(rowKey.task(id)));
  return !(await made) && !(await published)?.deleted;
}

/** A task that an import made from this card. */
async function importedTwin(view: ProjectView, { settings }: Pulling, card: Card): Promise<TaskSummary | undefined> {
  for (const task of await tasksNamed(view, card.identifier)) {
    const facts = taskFactsSchema().safeParse((await view.current(task.id, "body")).content?.imported).data;
    const isTwin = facts?.source === settings.service && task.card.title === card.fields.title;
    if (isTwin && !(await readLinked(view, task.id))) return task;
  }
  return undefined;
}

function stamp(
  { updatedAt, accountedAt }: FullCard,
  { time }: Reading,
): Pick<Link, "asOf" | "settled" | "accountedAt"> {
  return { asOf: updatedAt, settled: time - updatedAt > SETTLING_MS || undefined, accountedAt };
}

/** Whether the history shows an edit since the last reading. One that was there by then explains no new text. */
function isAccounted({ accountedAt }: FullCard, link: Link): boolean {
  return accountedAt === undefined || accountedAt > Math.max(link.asOf ?? 0, link.accountedAt ?? 0);
}

async function withComments(view: ProjectView, bridge: Pulling, task: string, card: FullCard, pulled: Pulled) {
  const all = await incomingComments(view, task, card.comments, { ...bridge, source: sourceOf(bridge.settings) });
  const comments = all.slice(0, MOST_COMMENTS);
  const intents = [...pulled.intents, ...comments];
  return { ...pulled, intents, comments: comments.length, again: all.length > comments.length };
}

async function adopt(view: ProjectView, bridge: Pulling, card: FullCard, reading: Reading): Promise<Pulled> {
  const { settings } = bridge;
  const source = sourceOf(settings);
  const commentsUpTo = (await view.head()).seq;
  const link: Link = { source, card: card.id, fields: {}, move: 1, column: card.column?.id, commentsUpTo };
  const twin = await importedTwin(view, bridge, card);
  if (twin) return merge(view, bridge, { task: twin, link, version: 0, seq: 0 }, card, reading);

  const fields: Record<string, unknown> = {};
  for (const [field, raw] of Object.entries(card.fields) as [Field, string][]) {
    fields[field] = fitted(field, raw);
    link.fields[field] = { here: digestOf(fields[field]), there: digestOf(raw) };
  }
  const { description, ...rest } = fields;
  const task = bridge.idOf("task", card.id);
  const labels = labelsOf(card);
  const created_at = Math.floor(card.createdAt / 1000);
  const intents: Intent[] = [
    {
      type: "create",
      task,
      status: "todo",
      assignee: null,
      card: { title: "Untitled", ...rest, labels, ...naming(card.identifier), autoClaim: settings.autoClaim },
      description: description as string | undefined,
      body: { imported: { source: settings.service, id: card.identifier, created_at, extras: { url: card.url } } },
      note: noteFrom(source, [...card.writers, ...card.movers]),
    },
    linkIntent(task, { ...link, ...stamp(card, reading), labels: labels.map((label) => digestOf(label) as string) }),
  ];
  return withComments(view, bridge, task, card, { intents, created: true });
}

async function merge(
  view: ProjectView,
  bridge: Pulling,
  linked: Linked,
  card: FullCard,
  reading: Reading,
): Promise<Pulled> {
  const { settings, runner } = bridge;
  const { task, link } = linked;
  const next: Link = { ...link, gone: undefined };
  const intents: Intent[] = [];
  const edit = await pullFields(view, linked, card, next);
  const status = await pullStatus(view, linked, card, settings, next);
  if (status) {
    const note = noteFrom(link.source, card.movers);
    const starts = status === "todo" && settings.autoClaim;
    // An assignee that a claim brought goes with it, so that any runner may try again.
    const assignee = starts && task.claim?.assigned ? null : undefined;
    if (status === "approve") {
      const comment = bridge.idOf("approval", task.id, String(linked.version));
      intents.push(...(await runner.approval(view, task, note, comment)));
    } else {
      intents.push({ type: "edit", task: task.id, status, assignee, set: { autoClaim: starts || undefined }, note });
      Object.assign(next, { move: task.version + 1, movedThere: true });
    }
  }
  if (Object.values(edit).some(Boolean))
    intents.push({
      type: "edit",
      task: task.id,
      ...edit,
      note: noteFrom(link.source, isAccounted(card, link) ? card.writers : [null]),
    });
  const updated = intents.length > 0;
  if (JSON.stringify(next) !== JSON.stringify(link) || linked.version === 0)
    intents.push(linkIntent(task.id, { ...next, ...stamp(card, reading) }));
  return withComments(view, bridge, task.id, card, { intents, updated });
}

/** Cancels the task, unless it is closed or its work awaits review. Nothing is deleted. */
async function part(view: ProjectView, { task, link }: Linked): Promise<Pulled> {
  if (link.gone) return { intents: [] };
  const cancels = !isClosed(task.status) && task.status !== "awaiting_approval";
  const move = cancels ? task.version + 1 : await lastMove(view, task);
  const intents = [linkIntent(task.id, { ...link, gone: true, move })];
  if (cancels) intents.push({ type: "edit", task: task.id, status: "cancelled", note: noteFrom(link.source, [null]) });
  return { intents, updated: cancels };
}

/** Brings a task into line with its card, or with the card's absence. It only plans. */
export async function pullInto(
  view: ProjectView,
  bridge: Pulling,
  linked: Linked,
  card: FullCard | undefined,
  reading: Reading,
): Promise<Pulled> {
  const { link } = linked;
  if (!link.card) return { intents: [] };
  const isOthers = link.sender?.id !== reading.lease?.id && isHeld(bridge.project.session, link.sender);
  // Another process may have seen, or be making, a later state of the card than this reading.
  if (isOthers || linked.seq > reading.seq || (card && card.updatedAt < (link.asOf ?? 0)))
    return { intents: [], again: true };
  return card && !card.archived ? merge(view, bridge, linked, card, reading) : part(view, linked);
}

export async function pullCard(view: ProjectView, bridge: Pulling, card: FullCard, reading: Reading): Promise<Pulled> {
  const linked = await linkedTo(view, bridge, card);
  if (linked) return pullInto(view, bridge, linked, card, reading);
  return (await isNewWork(view, bridge, card)) ? adopt(view, bridge, card, reading) : { intents: [] };
}
