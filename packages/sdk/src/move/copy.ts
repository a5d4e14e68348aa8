import { fromHex, hashFields } from "@openmates/crypto";
import { assignedAi, LIMITS, needsGrant, rowKey, UUID_PATTERN } from "@openmates/protocol";
import { type AttachedFile, filesOf } from "../blobs/files.ts";
import { downloadBlob, uploadBlob } from "../blobs/transfer.ts";
import type { Body, Card, Comment } from "../model/content.ts";
import type { ProjectId, TaskId } from "../model/ids.ts";
import { actorName } from "../model/imported.ts";
import { type Intent, toUuid } from "../model/intents.ts";
import { compactCard } from "../model/merge.ts";
import type { Values } from "../model/merge-fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import { cardFields } from "../model/task-fields.ts";
import { authorOf, fieldAuthors, ownWordsCheck } from "../people/authors.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentEntry } from "../tasks/activity.ts";
import { isAssignable } from "../tasks/assignable.ts";
import { grantIntents, isEligible } from "../tasks/eligibility.ts";
import { descendants } from "../tasks/subtasks.ts";

/** Kept in a copy's body, so that a move which was cut short finds its own work again. */
interface MovedFrom {
  project: ProjectId;
  task: TaskId;
  version: number;
}

interface Original {
  /** The newest entry that had landed when it was read. */
  asOf: number;
  body: Body | undefined;
  /** Whether the mover wrote all of its text. Otherwise the copy, which they sign, must not pass for theirs. */
  ownWords: boolean;
  comments: { id: string; content: Comment | null; files: AttachedFile[] }[];
}

const BATCH_CHANGES = LIMITS.changesPerCommit / 2;
/** In UTF-16 units, each of which is at most three bytes of a request. */
const BATCH_CHARACTERS = 2_000_000;

const movedFrom = (body: Body | undefined): Partial<MovedFrom> => Object(body?.movedFrom);

/** The id of a task's copy in `target`, made or still to be made: its own, unless that has been used there. */
export async function copyId(target: ProjectView, project: ProjectId, task: TaskId): Promise<string> {
  for (let id = task; ; id = toUuid(fromHex(hashFields("moved task", project, id)))) {
    const row = await target.log.row(rowKey.task(id));
    if (!row) return id;
    const from = row.deleted ? {} : movedFrom((await target.current(id, "body")).content);
    if (from.project === project && from.task === task) return id;
  }
}

export async function findCopy(target: ProjectView, project: ProjectId, task: TaskId): Promise<TaskSummary | null> {
  return (await target.index.node(await copyId(target, project, task))).task;
}

/** Those of `tasks` that have copies in `target`, and the originals of the subtasks that these have there. */
export async function originalsUnder(
  target: ProjectView,
  project: ProjectId,
  tasks: Iterable<string>,
): Promise<Set<string>> {
  const copies: TaskSummary[] = [];
  for (const task of tasks) {
    const copy = await findCopy(target, project, task);
    if (copy) copies.push(copy);
  }
  const originals = new Set<string>();
  for (const { id } of [...copies, ...(await descendants(target, copies))]) {
    const from = movedFrom((await target.current(id, "body")).content);
    if (from.project === project && UUID_PATTERN.test(String(from.task))) originals.add(String(from.task));
  }
  return originals;
}

async function readOriginal(view: ProjectView, task: TaskSummary): Promise<Original> {
  const comments: Original["comments"] = [];
  const isOwnWords = await ownWordsCheck(view);
  for await (const event of view.log.comments(task.id)) {
    const content = await view.open(event, "comment");
    const entry = await presentEntry(view, event);
    const author = await authorOf(view, event, content);
    const facts = {
      origin: isOwnWords(author) ? undefined : "import",
      imported: entry.imported ?? { author: actorName(entry), created_at: event.time },
    };
    const files = await filesOf(view, event);
    comments.push({ id: event.change.comment, content: content ? { ...content, ...facts } : null, files });
  }
  const authors = Object.values(await fieldAuthors(view, task)).flat();
  const { content: body } = await view.current(task.id, "body");
  const asOf = view.pending?.seq ?? (await view.log.head()).seq;
  return { asOf, body, comments, ownWords: authors.every(isOwnWords) };
}

/** Writes tasks into another project. What is there already is not written again. */
export class Copier {
  /** The tasks whose assignee cannot be assigned in the target. */
  readonly unassigned: TaskSummary[] = [];
  readonly #source: Project;
  readonly #target: Project;
  /** A task's id → its copy's. */
  readonly #ids: Map<string, string>;
  #batch: Intent[] = [];
  #characters = 0;

  constructor(source: Project, target: Project, ids: Map<string, string>) {
    this.#source = source;
    this.#target = target;
    this.#ids = ids;
  }

  /** Returns the entry as of which it has the comments. */
  async copy(task: TaskSummary): Promise<number> {
    const id = this.#ids.get(task.id) as string;
    const original = await this.#source.readLocal((view) => readOriginal(view, task));
    const ai = assignedAi(task.assignee);
    const grant = needsGrant(ai) && (await isEligible(this.#source.session, ai)) ? ai : undefined;
    const [intents, present] = await this.#target.readLocal(
      async (view) =>
        [
          [...(await grantIntents(view, grant)), ...(await this.#taskIntents(view, task, original, !!grant))],
          await view.log.rows(original.comments.map((comment) => rowKey.comment(id, comment.id))),
        ] as const,
    );
    for (const intent of intents) await this.#add(intent);

    for (const { id: comment, content, files } of original.comments) {
      const row = present.get(rowKey.comment(id, comment)) as { deleted: boolean } | undefined;
      if (!content && row?.deleted === false)
        await this.#add({ type: "change", change: { type: "comment.delete", task: id, comment } });
      if (!content || row) continue;
      const uploaded = [];
      for (const { attachment, owner, blob, secret } of files) {
        const bytes = downloadBlob(this.#source, owner, blob, secret);
        uploaded.push({
          name: attachment.name,
          ...(await uploadBlob(this.#target, { subject: id, item: comment }, bytes)),
        });
      }
      await this.#add({ type: "comment", task: id, comment, content, files: uploaded.length ? uploaded : undefined });
      // A relay keeps an upload that no commit names only for a while.
      if (uploaded.length > 0) await this.flush();
    }
    return original.asOf;
  }

  async flush(): Promise<void> {
    const intents = this.#batch;
    this.#batch = [];
    this.#characters = 0;
    if (intents.length > 0) await this.#target.land(async () => intents);
  }

  async #add(intent: Intent): Promise<void> {
    const { length } = JSON.stringify(intent);
    if (this.#batch.length === BATCH_CHANGES || this.#characters + length > BATCH_CHARACTERS) await this.flush();
    this.#batch.push(intent);
    this.#characters += length;
  }

  #cardFor({ card }: TaskSummary, ownWords: boolean): Card {
    const copy: Values = { ...card, link: card.link && (ownWords ? card.link : { ...card.link, imported: true }) };
    for (const [key, { moves, format }] of cardFields) {
      const value = card[key] as string | string[];
      if (!moves) copy[key] = null;
      else if (format === "task")
        copy[key] = Array.isArray(value) ? value.flatMap((id) => this.#ids.get(id) ?? []) : this.#ids.get(value);
    }
    return compactCard(copy);
  }

  async #taskIntents(
    view: ProjectView,
    task: TaskSummary,
    { body, ownWords }: Original,
    granted: boolean,
  ): Promise<Intent[]> {
    const id = this.#ids.get(task.id) as string;
    const wanted = task.claim?.assigned && task.claim.ai ? null : task.assignee;
    const assignee = granted || (await isAssignable(view, wanted)) ? wanted : null;
    if (wanted && !assignee) this.unassigned.push(task);
    const { description = "", ...rest } = body ?? {};
    const from: MovedFrom = { project: this.#source.id, task: task.id, version: task.version };
    const card = this.#cardFor(task, ownWords);
    const note = { origin: ownWords ? undefined : "import", moved: true };
    const shared = { task: id, status: task.status, assignee, body: { ...rest, movedFrom: from }, note };
    const [copy] = await view.index.tasks([id]);
    if (!copy) return [{ type: "create", ...shared, card, description }];

    const { content: copied } = await view.current(id, "body");
    if (movedFrom(copied).version === task.version) return [];
    const cleared = Object.fromEntries(Object.keys(copy.card).map((field) => [field, null]));
    return [
      {
        type: "edit",
        ...shared,
        set: { ...cleared, ...card },
        description: { from: copied?.description ?? "", to: description },
      },
    ];
  }
}
