import { type Intent, isClosed, type ProjectView } from "@openmates/sdk";
import { isOnCard, noteFrom, type Outgoing, outgoingComments } from "./comments.ts";
import { naming } from "./identifier.ts";
import { isHeld, type Lease, outlastsRequest, withLease } from "./lease.ts";
import { digestOf, fieldsOf, type Link, type Linked, lastMove, linkIntent, readLinked } from "./link.ts";
import { type Pulled, type Pulling, pullInto } from "./pull.ts";
import { isFault } from "./requests.ts";
import type { Card, Field, Fields, FullCard } from "./service.ts";
import { sourceOf } from "./settings.ts";
import { columnFor } from "./statuses.ts";

/** What a task has that its card lacks. */
export interface Unsent {
  linked: Linked;
  fields: Partial<Fields>;
  /** The version of a change of status. */
  move: number | undefined;
  pullRequest: string | undefined;
  comments: Outgoing[];
}

export interface Pushed {
  pulled?: Pulled;
  created?: boolean;
  updated?: boolean;
  comments: number;
  /** Another process has the card, or time ran out. */
  again?: boolean;
}

export async function readOwn(view: ProjectView, { settings }: Pulling, task: string): Promise<Linked | undefined> {
  const linked = await readLinked(view, task);
  return linked?.link.source === sourceOf(settings) && !linked.link.gone ? linked : undefined;
}

/** Undefined if there is nothing to send. */
export async function findUnsent(view: ProjectView, bridge: Pulling, id: string): Promise<Unsent | undefined> {
  const linked = await readOwn(view, bridge, id);
  if (!linked) return undefined;
  const { task, link } = linked;
  const own = await fieldsOf(view, task);
  const changed = bridge.settings.fields.filter((field) => digestOf(own[field]) !== link.fields[field]?.here);
  const version = await lastMove(view, task);
  // A card that was moved to Done goes back to review if the merge fails.
  const isUndone =
    task.card.merge === "failed" && !isClosed(task.status) && link.column === bridge.settings.statuses.done?.id;
  const move = version !== link.move || isUndone ? version : undefined;
  const url = task.card.pullRequestUrl;
  const pullRequest = url && /^https?:\/\//.test(url) && digestOf(url) !== link.pullRequest ? url : undefined;
  const comments = await outgoingComments(view, linked, bridge.idOf);
  if (link.card && changed.length === 0 && !move && !pullRequest && comments.length === 0) return undefined;
  const fields = Object.fromEntries(changed.map((field) => [field, own[field]]));
  return { linked, fields, move, pullRequest, comments };
}

/** One process's turn at one card: read it, merge what changed there, send the rest, and note what was sent. */
class Turn {
  readonly outcome: Pushed = { comments: 0 };
  readonly #bridge: Pulling;
  readonly #task: string;
  readonly #lease: Lease;
  #sent: Partial<Link> = {};
  #refusal: unknown;

  constructor(bridge: Pulling, task: string, lease: Lease) {
    this.#bridge = bridge;
    this.#task = task;
    this.#lease = lease;
  }

  async take(): Promise<void> {
    const { project } = this.#bridge;
    const linked = await this.#whileHeld(async (view, { link }) =>
      (await findUnsent(view, this.#bridge, this.#task))
        ? [linkIntent(this.#task, { ...link, sender: this.#lease })]
        : [],
    );
    if (linked?.link.sender?.id !== this.#lease.id) {
      this.outcome.again = isHeld(project.session, linked?.link.sender);
      return;
    }
    try {
      const card = await this.#read(linked);
      const unsent = card && (await project.readLocal((view) => findUnsent(view, this.#bridge, this.#task)));
      if (card && unsent) await this.#send(card, unsent);
    } finally {
      await this.#whileHeld(async (_, { link }) => [
        linkIntent(this.#task, { ...link, ...this.#sent, sender: undefined }),
      ]);
    }
    if (this.#refusal) throw this.#refusal;
  }

  /** Writes unless another process holds the card. Answers with the link as it then stands. */
  #whileHeld(plan: (view: ProjectView, linked: Linked) => Promise<Intent[]>): Promise<Linked | undefined> {
    const { project } = this.#bridge;
    return project.write({
      queue: false,
      plan: async (view) => {
        const linked = await readLinked(view, this.#task);
        const sender = linked?.link.sender;
        return linked && (sender?.id === this.#lease.id || !isHeld(project.session, sender)) ? plan(view, linked) : [];
      },
      result: (view) => readLinked(view, this.#task),
    });
  }

  async #read(linked: Linked): Promise<FullCard | undefined> {
    const { adapter } = this.#bridge;
    if (!linked.link.card) return this.#create(linked);
    const found = (await adapter.cards([linked.link.card])).filter(({ archived }) => !archived);
    const [card] = await adapter.complete(found);
    const reading = { seq: linked.seq, time: adapter.now(), lease: this.#lease };
    await this.#whileHeld(async (view, latest) => {
      this.outcome.pulled = await pullInto(view, this.#bridge, latest, card, reading);
      return this.outcome.pulled.intents;
    });
    this.outcome.again = this.outcome.pulled?.again ?? true;
    return this.outcome.again ? undefined : card;
  }

  /** Makes a card with a title alone. The rest is then sent as edits are, so that a crash anywhere loses nothing. */
  async #create({ task }: Linked): Promise<FullCard | undefined> {
    const { adapter } = this.#bridge;
    const earlier = await adapter.marked(task.id);
    if (!this.#hasTime()) return undefined;
    const [card] = await adapter.complete([earlier ?? (await adapter.create(task.id, task.card.title))]);
    if (!card) return undefined;
    const fields: Link["fields"] = {};
    for (const [field, value] of Object.entries(card.fields))
      fields[field] = { here: digestOf(value), there: digestOf(value) };
    await this.#whileHeld(async (_, { link, task: latest }) => [
      linkIntent(task.id, { ...link, card: card.id, column: card.column?.id, fields }),
      {
        type: "edit",
        task: task.id,
        set: naming(card.identifier, latest.card.aliases),
        note: noteFrom(link.source, [null]),
      },
    ]);
    this.outcome.created = true;
    return card;
  }

  #hasTime(): boolean {
    if (!outlastsRequest(this.#bridge.project.session, this.#lease)) this.outcome.again = true;
    return !this.outcome.again;
  }

  /** One part that the service refuses does not hold up the others. */
  async #attempt(send: () => Promise<void>): Promise<boolean> {
    if (!this.#hasTime()) return false;
    try {
      await send();
      return true;
    } catch (error) {
      if (!isFault(error, "refused")) throw error;
      this.#refusal ??= error;
      return false;
    }
  }

  #note(sent: Partial<Link>, changed?: Card): void {
    this.#sent = { ...this.#sent, ...sent, ...(changed && { asOf: changed.updatedAt, settled: undefined }) };
    if (changed) this.outcome.updated = true;
  }

  /** The status goes last, so that whoever sees a card in review finds its pull request and comments there. */
  async #send(card: FullCard, { linked, fields, move, pullRequest, comments }: Unsent): Promise<void> {
    const { adapter, settings } = this.#bridge;
    if (Object.keys(fields).length > 0) {
      await this.#attempt(async () => {
        const changed = await adapter.update(card, fields);
        const agreed = { ...linked.link.fields };
        for (const field of Object.keys(fields) as Field[])
          agreed[field] = { here: digestOf(fields[field]), there: digestOf(changed.fields[field]) };
        this.#note({ fields: agreed }, changed);
      });
    }
    if (pullRequest) {
      await this.#attempt(async () => {
        await adapter.linkPullRequest(card, pullRequest);
        this.#note({ pullRequest: digestOf(pullRequest) }, card);
      });
    }
    let allSent = true;
    for (const comment of comments.filter((one) => !isOnCard(one, card.comments))) {
      if (await this.#attempt(() => adapter.comment(card, comment.id, comment.text))) this.outcome.comments++;
      else allSent = false;
    }
    const commentsUpTo = comments.findLast(({ seq }) => seq)?.seq ?? linked.link.commentsUpTo;
    if (allSent) this.#note({ commentsUpTo, notice: undefined });
    if (!move) return;
    const column = columnFor(settings.statuses, linked.task.status);
    await this.#attempt(async () => {
      if (column && column !== card.column?.id) this.#note({ column }, await adapter.update(card, { column }));
      this.#note({ move, movedThere: undefined });
    });
  }
}

export function pushTask(bridge: Pulling, task: string): Promise<Pushed> {
  return withLease(bridge.project.session, async (lease) => {
    const turn = new Turn(bridge, task, lease);
    await turn.take();
    return turn.outcome;
  });
}
