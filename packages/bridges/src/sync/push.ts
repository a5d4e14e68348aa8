import { type Intent, isClosed, type ProjectView } from "@openmates/sdk";
import { changedMeanwhile, isFault } from "../tracker/requests.ts";
import {
  type Field,
  type Fields,
  type FullTicket,
  naming,
  type Ticket,
  type TicketChange,
} from "../tracker/service.ts";
import { isMissingFrom, noteFrom, type Outgoing, outgoingComments, referenceOf, referencesIn } from "./comments.ts";
import { digestOf, fieldsOf } from "./fields.ts";
import { withLateEditors } from "./late-editors.ts";
import { isHeld, type Lease, outlastsRequest, withLease } from "./lease.ts";
import { type Pulled, pullInto, type Round } from "./pull.ts";
import { lastMove } from "./pull-status.ts";
import { sourceOf } from "./settings.ts";
import { readSynced, type SyncedTask, type SyncState, syncRecord } from "./state.ts";
import { columnFor } from "./statuses.ts";
import type { Outcome } from "./tally.ts";

const MOST_REMEMBERED_COMMENTS = 100;

/** What a task has that its ticket lacks. */
export interface Unsent {
  synced: SyncedTask;
  fields: Partial<Fields>;
  /** The version of a change of status. */
  move: number | undefined;
  pullRequest: string | undefined;
  comments: Outgoing[];
}

export type Pushed = Outcome & { comments: number; pulled?: Pulled };

export async function readOwn(view: ProjectView, { settings }: Round, task: string): Promise<SyncedTask | undefined> {
  const synced = await readSynced(view, task);
  return synced?.state.source === sourceOf(settings) && !synced.state.gone ? synced : undefined;
}

/** Undefined if there is nothing to send. */
export async function findUnsent(view: ProjectView, round: Round, id: string): Promise<Unsent | undefined> {
  const synced = await readOwn(view, round, id);
  if (!synced) return undefined;
  const { task, state } = synced;
  const own = await fieldsOf(view, task);
  const changed = round.settings.fields.filter((field) => digestOf(own[field]) !== state.fields[field]?.here);
  const version = await lastMove(view, task);
  // A ticket that was moved to Done goes back to review if the merge fails.
  const isUndone =
    task.card.merge === "failed" && !isClosed(task.status) && state.column === round.settings.statuses.done?.id;
  const move = version !== state.move || isUndone ? version : undefined;
  const url = task.card.pullRequestUrl;
  const pullRequest = url && /^https?:\/\//.test(url) && digestOf(url) !== state.pullRequest ? url : undefined;
  const comments = await outgoingComments(view, synced, round.idOf, round.adapter.hidesResolved);
  if (state.card && changed.length === 0 && !move && !pullRequest && comments.length === 0) return undefined;
  const fields = Object.fromEntries(changed.map((field) => [field, own[field]]));
  return { synced, fields, move, pullRequest, comments };
}

/** One process's turn at one ticket: read it, merge what changed there, send the rest, and note what was sent. */
class TicketWriter {
  readonly outcome: Pushed = { comments: 0 };
  readonly #round: Round;
  readonly #task: string;
  readonly #lease: Lease;
  #sent: Partial<SyncState> = {};
  #refusal: unknown;

  constructor(round: Round, task: string, lease: Lease) {
    this.#round = round;
    this.#task = task;
    this.#lease = lease;
  }

  async take(): Promise<Pushed> {
    const { project } = this.#round;
    const synced = await this.#whileHeld(async (view, { state }) =>
      (await findUnsent(view, this.#round, this.#task))
        ? [syncRecord.put(this.#task, { ...state, sender: this.#lease })]
        : [],
    );
    if (synced?.state.sender?.id !== this.#lease.id) {
      this.outcome.again = isHeld(this.#round, synced?.state.sender);
      return this.outcome;
    }
    try {
      const ticket = await this.#read(synced);
      const unsent = ticket && (await project.readLocal((view) => findUnsent(view, this.#round, this.#task)));
      if (ticket && unsent) await this.#send(ticket, unsent);
    } finally {
      await this.#whileHeld(async (_, { state }) => [
        syncRecord.put(this.#task, { ...state, ...this.#sent, sender: undefined }),
      ]);
    }
    if (this.#refusal) throw this.#refusal;
    return this.outcome;
  }

  /** Writes unless another process holds the ticket. Answers with the state as it then stands. */
  #whileHeld(plan: (view: ProjectView, synced: SyncedTask) => Promise<Intent[]>): Promise<SyncedTask | undefined> {
    return this.#round.project.write({
      queue: false,
      plan: async (view) => {
        const synced = await readSynced(view, this.#task);
        const sender = synced?.state.sender;
        return synced && (sender?.id === this.#lease.id || !isHeld(this.#round, sender)) ? plan(view, synced) : [];
      },
      result: (view) => readSynced(view, this.#task),
    });
  }

  async #read(synced: SyncedTask): Promise<FullTicket | undefined> {
    const { adapter } = this.#round;
    if (!synced.state.card) return this.#create(synced);
    const found = (await adapter.tickets([synced.state.card])).filter(({ archived }) => !archived);
    const readAt = adapter.now();
    const [ticket] = await withLateEditors(this.#round, await adapter.complete(found), readAt);
    const reading = { seq: synced.seq, time: adapter.now(), lease: this.#lease };
    await this.#whileHeld(async (view, latest) => {
      this.outcome.pulled = await pullInto(view, this.#round, latest, ticket, reading);
      return this.outcome.pulled.intents;
    });
    this.outcome.again = this.outcome.pulled?.again ?? true;
    return this.outcome.again ? undefined : ticket;
  }

  /** Makes a ticket with a title alone. The rest is then sent as edits are, so that a crash anywhere loses nothing. */
  async #create({ task }: SyncedTask): Promise<FullTicket | undefined> {
    const { adapter } = this.#round;
    const earlier = await adapter.marked(task.id);
    if (!this.#hasTime()) return undefined;
    const [ticket] = await adapter.complete([earlier ?? (await adapter.create(task.id, task.card.title))]);
    if (!ticket) return undefined;
    const fields: SyncState["fields"] = {};
    for (const [field, value] of Object.entries(ticket.fields))
      fields[field] = { here: digestOf(value), there: digestOf(value) };
    await this.#whileHeld(async (_, { state, task: latest }) => [
      syncRecord.put(task.id, { ...state, card: ticket.id, column: ticket.column?.id, fields }),
      {
        type: "edit",
        task: task.id,
        set: naming(ticket.identifier, latest.card.aliases),
        note: noteFrom(state.source, [null]),
      },
    ]);
    this.outcome.created = true;
    return ticket;
  }

  #hasTime(): boolean {
    if (!outlastsRequest(this.#round.project.session, this.#lease)) this.outcome.again = true;
    return !this.outcome.again;
  }

  /** One part that the service refuses does not hold up the others. */
  async #attempt(send: () => Promise<void>): Promise<boolean> {
    if (!this.#hasTime()) return false;
    try {
      await send();
      return true;
    } catch (error) {
      if (isFault(error, "stale")) this.outcome.again = true;
      else if (isFault(error, "refused", "forbidden")) this.#refusal ??= error;
      else throw error;
      return false;
    }
  }

  #note(sent: Partial<SyncState>, changed?: Ticket): void {
    this.#sent = { ...this.#sent, ...sent, ...(changed && { asOf: changed.updatedAt, settled: undefined }) };
    if (changed) this.outcome.updated = true;
  }

  /** Neither service refuses a stale write. So it looks once more, and leaves what has changed for the next merge. */
  async #update(ticket: FullTicket, change: TicketChange): Promise<Ticket> {
    const { adapter } = this.#round;
    const [latest] = await adapter.tickets([ticket.id]);
    if (!latest || latest.archived) throw changedMeanwhile();
    const isChanged = (name: keyof TicketChange): boolean =>
      name === "column"
        ? latest.column?.id !== ticket.column?.id
        : latest.fields[name] !== undefined && latest.fields[name] !== ticket.fields[name];
    if ((Object.keys(change) as (keyof TicketChange)[]).some(isChanged)) throw changedMeanwhile();
    return adapter.update({ ...latest, fields: ticket.fields }, change);
  }

  /** Together and, if that is refused, one by one. */
  async #sendFields(ticket: FullTicket, synced: SyncedTask, fields: Partial<Fields>): Promise<void> {
    const names = Object.keys(fields) as Field[];
    if (names.length === 0) return;
    const isSent = await this.#attempt(async () => {
      const changed = await this.#update(ticket, fields);
      const agreed = { ...synced.state.fields, ...this.#sent.fields };
      for (const name of names) agreed[name] = { here: digestOf(fields[name]), there: digestOf(changed.fields[name]) };
      this.#note({ fields: agreed }, changed);
    });
    if (!isSent && names.length > 1)
      for (const name of names) await this.#sendFields(ticket, synced, { [name]: fields[name] });
  }

  async #sendComments(ticket: FullTicket, { state }: SyncedTask, comments: Outgoing[]): Promise<void> {
    const { adapter } = this.#round;
    const references = new Set([...(state.sent ?? []), ...referencesIn(ticket.comments)]);
    let allSent = true;
    for (const { id, text, asks } of comments.filter((one) => isMissingFrom(one, references))) {
      const isSent = await this.#attempt(() => adapter.comment(ticket, id, text));
      allSent &&= isSent;
      if (!isSent) continue;
      this.outcome.comments++;
      if (!adapter.hidesResolved) continue;
      const sent = [...references.add(referenceOf(id))].slice(-MOST_REMEMBERED_COMMENTS);
      this.#note({ sent, question: asks ? referenceOf(id) : undefined });
    }
    const commentsUpTo = comments.reduce((last, { seq = 0 }) => Math.max(last, seq), state.commentsUpTo);
    if (allSent) this.#note({ commentsUpTo, notice: undefined });
  }

  /** The status goes last, so that whoever sees a ticket in review finds its pull request and comments there. */
  async #send(ticket: FullTicket, { synced, fields, move, pullRequest, comments }: Unsent): Promise<void> {
    const { adapter, settings } = this.#round;
    // Notion takes a body by a request of its own, and one must not be noted as unsent for the other's failure.
    const { description, ...others } = fields;
    await this.#sendFields(ticket, synced, others);
    if (description !== undefined) await this.#sendFields(ticket, synced, { description });
    if (pullRequest) {
      await this.#attempt(async () => {
        await adapter.linkPullRequest(ticket, pullRequest);
        this.#note({ pullRequest: digestOf(pullRequest) }, ticket);
      });
    }
    await this.#sendComments(ticket, synced, comments);
    if (!move) return;
    const column = columnFor(settings.statuses, synced.task.status);
    await this.#attempt(async () => {
      if (column && column !== ticket.column?.id) this.#note({ column }, await this.#update(ticket, { column }));
      this.#note({ move, movedThere: undefined });
    });
  }
}

export function pushTask(round: Round, task: string): Promise<Pushed> {
  return withLease(round.project.session, (lease) => new TicketWriter(round, task, lease).take());
}
