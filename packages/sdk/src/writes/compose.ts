import { type Assignee, fail, rowKey, type Status, sameAssignee } from "@openmates/protocol";
import type { Body, Card } from "../model/content.ts";
import type { CreateIntent, EditIntent, Intent, Write } from "../model/intents.ts";
import { compactCard, mergeCard, mergeText } from "../model/merge.ts";
import { mergeMetadata, metadataOf } from "../model/metadata.ts";
import type { ProjectView } from "../replica/view.ts";
import { Draft, soundKey } from "./draft.ts";

/** A task as the draft has left it so far. */
interface Working {
  name: string;
  version: number;
  inTrash?: boolean;
  status: Status;
  assignee: Assignee;
  card?: Card;
  body?: Body;
}

/** Turns intents into changes, each against the version that the replica or an earlier intent left. */
class Composer {
  readonly #draft: Draft;
  readonly #tasks = new Map<string, Working>();

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  async add(intent: Intent): Promise<void> {
    const draft = this.#draft;
    switch (intent.type) {
      case "create":
        return this.#create(intent);
      case "edit":
        return this.#edit(intent);
      case "delete":
        return draft.add({ type: "task.delete", task: intent.task, base: (await this.#working(intent.task)).version });
      case "trash":
        return draft.add({ type: "task.trash", task: intent.task, base: (await this.#live(intent.task)).version });
      case "restore": {
        const working = await this.#working(intent.task);
        working.inTrash = false;
        return draft.addSealed(
          { type: "task.restore", task: intent.task, base: working.version++ },
          { note: intent.note },
        );
      }
      case "comment": {
        const { task, comment, actor, content } = intent;
        const attached = intent.files?.length ? intent.files : undefined;
        const blobs = attached?.map(({ blob }) => blob);
        const files = attached && { files: attached.map(({ name, size, key }) => ({ name, size, key })) };
        return draft.addSealed({ type: "comment.add", task, comment, actor, blobs }, { comment: content, files });
      }
      case "comment-edit":
        return (await import("./comment-edit.ts")).addCommentEdit(draft, intent);
      case "record": {
        const { kind, id, value, ifVersion, blobs } = intent;
        const base = ifVersion ?? (await draft.replica.log.row(rowKey.record(kind, id)))?.version ?? 0;
        if (value === null) return draft.add({ type: "record.delete", kind, id, base });
        return draft.addSealed({ type: "record.put", kind, id, base, blobs }, { record: value });
      }
      case "device":
        return (await import("./key-changes.ts")).addDevice(draft, intent);
      case "epoch":
        return (await import("./key-changes.ts")).startEpoch(draft);
      case "change":
        return draft.add(intent.change);
    }
  }

  #create({ task, status, assignee, actor, note, description = "", ...intent }: CreateIntent): Promise<void> {
    const card = compactCard(intent.card);
    const body = description || intent.body ? { ...intent.body, description } : undefined;
    this.#tasks.set(task, { name: task, version: 1, status, assignee, card, body: body ?? { description } });
    return this.#draft.addSealed({ type: "task.create", task, status, assignee, actor }, { card, body, note });
  }

  async #edit(intent: EditIntent): Promise<void> {
    const { task, ifVersion, action, actor, note } = intent;
    const working = await this.#live(task);
    const base = working.version;
    if (ifVersion !== undefined && ifVersion !== base) {
      fail("VERSION_CONFLICT", `${working.name} is at version ${base}, not ${ifVersion}. Read it again and retry.`);
    }
    const status = action || intent.status !== working.status ? intent.status : undefined;
    const assignee =
      intent.assignee === undefined || sameAssignee(intent.assignee, working.assignee) ? undefined : intent.assignee;
    const card = await this.#editedCard(working, intent);
    const body = await this.#editedBody(working, intent);
    if (!status && assignee === undefined && !card && !body) return;

    await this.#draft.addSealed(
      { type: "task.update", task, base, status, assignee, action, actor },
      { card, body, note },
    );
    working.version++;
    working.status = status ?? working.status;
    if (assignee !== undefined) working.assignee = assignee;
  }

  /** The new card, unless it is the same as the current one. */
  async #editedCard(working: Working, intent: EditIntent): Promise<Card | undefined> {
    const leavesBlocked = working.status === "blocked" && (intent.status ?? "blocked") !== "blocked";
    const assigns = intent.assignee !== undefined;
    if (!intent.set && !intent.add && !intent.remove && !leavesBlocked && !assigns) return undefined;
    const current = working.card ?? (await this.#draft.replica.current(intent.task, "card")).content ?? { title: "" };
    const set = { ...(assigns && { importedAi: null }), ...intent.set, ...(leavesBlocked && { blocked: null }) };
    working.card = mergeCard(current, { ...intent, set });
    return JSON.stringify(working.card) === JSON.stringify(current) ? undefined : working.card;
  }

  async #editedBody(working: Working, { task, description, body, metadata }: EditIntent): Promise<Body | undefined> {
    if (!description && !body && !metadata) return undefined;
    const current = working.body ?? (await this.#draft.replica.current(task, "body")).content ?? { description: "" };
    const text = description ? (await mergeText(current.description, description)).text : current.description;
    working.body = { ...current, ...body, description: text };
    if (metadata) working.body.metadata = mergeMetadata(metadataOf(current), metadata);
    const keepsMetadata = JSON.stringify(working.body.metadata) === JSON.stringify(current.metadata);
    return text === current.description && keepsMetadata && !body ? undefined : working.body;
  }

  async #live(task: string): Promise<Working> {
    const working = await this.#working(task);
    return working.inTrash ? fail("TASK_NOT_FOUND", `${working.name} is in the trash.`) : working;
  }

  async #working(task: string): Promise<Working> {
    const known = this.#tasks.get(task);
    if (known) return known;
    const row = await this.#draft.replica.log.row(rowKey.task(task));
    if (!row || row.deleted)
      fail("TASK_NOT_FOUND", `${row ? this.#draft.replica.taskName(row.number) : task} has been deleted.`);
    const { number, version, status, assignee, trashed } = row;
    const working = { name: this.#draft.replica.taskName(number), version, status, assignee, inTrash: !!trashed };
    this.#tasks.set(task, working);
    return working;
  }
}

/** A queued write was made after the last entry that it saw, and before now, whatever the clock said then. */
async function timeOf(replica: ProjectView, { time, seen }: Write): Promise<number> {
  const earliest = (seen && (await replica.timeOf(seen))) || 0;
  return Math.min(Math.max(time, earliest), replica.owner.now?.() ?? Infinity);
}

/** Seals a write against the replica as it stands. The draft has no changes if the write would alter nothing. */
export async function compose(replica: ProjectView, write: Write): Promise<Draft> {
  const time = await timeOf(replica, write);
  const draft = new Draft(replica, { ...write, time }, await replica.head(), (await replica.state()).epoch);
  draft.key = await soundKey(replica, time);
  const composer = new Composer(draft);
  const { seen } = write;
  const intents =
    seen === undefined ? write.intents : await (await import("./rebase.ts")).rebase(replica, write.intents, seen);
  for (const intent of intents) await composer.add(intent);
  return draft;
}
