import { fromHex, hashFields } from "@openmates/crypto";
import { assignedAi, isLive, LIMITS, type ProjectId, rowKey, type TaskId, UUID_PATTERN } from "@openmates/protocol";
import { type AttachedFile, filesOf } from "../blobs/files.ts";
import { downloadBlob, uploadBlob } from "../blobs/transfer.ts";
import { carryMilestones } from "../milestones/move.ts";
import type { Body, Card, Comment } from "../model/content.ts";
import { actorName } from "../model/imported.ts";
import { type Intent, toUuid } from "../model/intents.ts";
import { compactCard } from "../model/merge.ts";
import type { Values } from "../model/merge-fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import { cardFields } from "../model/task-fields.ts";
import { commentAuthors, fieldAuthors, ownWordsCheck } from "../people/authors.ts";
import type { Project } from "../project/project.ts";
import { currentComment } from "../replica/comments.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentEntry } from "../tasks/activity.ts";
import { eligibleAgent, grantIntents, isAssignable } from "../tasks/eligibility.ts";
import { byPosition, descendants } from "../tasks/relations.ts";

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

export interface Copies {
  /** A task's id → the entry as of which its comments were copied. */
  asOf: Map<string, number>;
  /** A task's id → its copy's. */
  ids: Map<string, string>;
  /** The tasks whose assignee cannot be assigned in the target. */
  unassigned: TaskSummary[];
}

const BATCH_CHANGES = LIMITS.changesPerCommit / 2;
/** In UTF-16 units, each of which is at most three bytes of a request. */
const BATCH_CHARACTERS = 2_000_000;

const movedFrom = (body: Body | undefined): Partial<MovedFrom> => Object(body?.movedFrom);

/** The id of a task's copy in `target`, made or still to be made: its own, unless that has been used there. */
async function copyId(target: ProjectView, project: ProjectId, task: TaskId): Promise<string> {
  for (let id = task; ; id = toUuid(fromHex(hashFields("moved task", project, id)))) {
    const row = await target.log.row(rowKey.task(id));
    if (!row) return id;
    const from = isLive(row) ? movedFrom((await target.current(id, "body")).content) : {};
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
    const { content, edit } = await currentComment(view, event);
    const entry = await presentEntry(view, event);
    const imported = entry.imported ?? { author: actorName(entry), created_at: event.time };
    const facts = {
      origin: (await commentAuthors(view, event)).every(isOwnWords) ? undefined : "import",
      imported: edit ? { ...imported, edited_at: edit.time } : imported,
    };
    const files = await filesOf(view, event);
    comments.push({ id: event.change.comment, content: content ? { ...content, ...facts } : null, files });
  }
  const authors = Object.values(await fieldAuthors(view, task)).flat();
  const { content: body } = await view.current(task.id, "body");
  const asOf = view.pending?.seq ?? (await view.log.head()).seq;
  return { asOf, body, comments, ownWords: authors.every(isOwnWords) };
}

/** The id of each task's copy, and of the copies of those that they link to and that have gone ahead. */
async function copyIds(target: ProjectView, source: ProjectId, tasks: TaskSummary[]): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (const { id } of tasks) ids.set(id, await copyId(target, source, id));
  const links = cardFields.flatMap(([key, { format }]) =>
    format === "task" ? tasks.flatMap(({ card }) => (card[key] as string | string[] | undefined) ?? []) : [],
  );
  for (const id of links) {
    const copy = !ids.has(id) && (await findCopy(target, source, id));
    if (copy) ids.set(id, copy.id);
  }
  return ids;
}

/** @param ids - The id of a task or a milestone → its copy's. */
function copyCard({ card }: TaskSummary, ownWords: boolean, ids: Map<string, string>): Card {
  const copy: Values = { ...card, link: card.link && (ownWords ? card.link : { ...card.link, imported: true }) };
  for (const [key, { moves, format }] of cardFields) {
    const value = card[key] as string | string[];
    if (!moves) copy[key] = null;
    else if (format === "task" || format === "milestone")
      copy[key] = Array.isArray(value) ? value.flatMap((id) => ids.get(id) ?? []) : ids.get(value);
  }
  return compactCard(copy);
}

/** Writes tasks into another project. What is there already is not written again. */
export async function copyTasks(source: Project, target: Project, tasks: TaskSummary[]): Promise<Copies> {
  const ids = await target.readLocal((view) => copyIds(view, source.id, tasks));
  for (const [id, copy] of await carryMilestones(source, target, tasks)) ids.set(id, copy);
  const copies: Copies = { asOf: new Map(), ids, unassigned: [] };
  const batch: Intent[] = [];
  let characters = 0;

  async function flush(): Promise<void> {
    const intents = batch.splice(0);
    characters = 0;
    if (intents.length > 0) await target.land(async () => intents);
  }

  async function add(intent: Intent): Promise<void> {
    const { length } = JSON.stringify(intent);
    if (batch.length === BATCH_CHANGES || characters + length > BATCH_CHARACTERS) await flush();
    batch.push(intent);
    characters += length;
  }

  async function copyTask(id: string, task: TaskSummary, { body, ownWords }: Original): Promise<void> {
    const grant = await eligibleAgent(source.session, assignedAi(task.assignee));
    const wanted = task.claim?.assigned && task.claim.ai ? null : task.assignee;
    const { description = "", ...rest } = body ?? {};
    const from: MovedFrom = { project: source.id, task: task.id, version: task.version };
    const card = copyCard(task, ownWords, ids);
    const note = { origin: ownWords ? undefined : "import", moved: true };
    const intents = await target.readLocal(async (view): Promise<Intent[]> => {
      const grants = await grantIntents(view, grant);
      const assignee = grant || (await isAssignable(view, wanted)) ? wanted : null;
      if (wanted && !assignee) copies.unassigned.push(task);
      const shared = {
        task: id,
        status: task.status,
        assignee,
        body: { metadata: undefined, ...rest, movedFrom: from },
        note,
      };
      const copy = await view.task(id);
      if (!copy) return [...grants, { type: "create", ...shared, card, description }];

      const { content: copied } = await view.current(id, "body");
      if (movedFrom(copied).version === task.version) return grants;
      const cleared = Object.fromEntries(Object.keys(copy.card).map((field) => [field, null]));
      const text = { from: copied?.description ?? "", to: description };
      return [...grants, { type: "edit", ...shared, set: { ...cleared, ...card }, description: text }];
    });
    for (const intent of intents) await add(intent);
  }

  /** The original may have been edited since a move that was cut short copied it. */
  async function followEdit(task: string, comment: string, { message: to, thread, origin }: Comment): Promise<void> {
    const { content } = await target.readLocal(async (view) => currentComment(view, await view.comment(task, comment)));
    if (!content || content.message === to) return;
    await target.requireRules(2, "Moving a comment that was edited meanwhile");
    await add({
      type: "comment-edit",
      task,
      comment,
      message: { from: content.message, to },
      note: { thread, origin },
    });
  }

  async function copyComments(id: string, { comments }: Original): Promise<void> {
    if (comments.length === 0) return;
    const present = await target.readLocal(({ log }) => log.rows(comments.map((own) => rowKey.comment(id, own.id))));
    for (const { id: comment, content, files } of comments) {
      const row = present.get(rowKey.comment(id, comment)) as { deleted: boolean } | undefined;
      if (!content && row?.deleted === false)
        await add({ type: "change", change: { type: "comment.delete", task: id, comment } });
      if (content && row?.deleted === false) await followEdit(id, comment, content);
      if (!content || row) continue;
      const uploaded = [];
      for (const { attachment, owner, blob, secret } of files) {
        const bytes = downloadBlob(source, owner, blob, secret);
        uploaded.push({ name: attachment.name, ...(await uploadBlob(target, { subject: id, item: comment }, bytes)) });
      }
      await add({ type: "comment", task: id, comment, content, files: uploaded.length ? uploaded : undefined });
      // A relay keeps an upload that no commit names only for a while.
      if (uploaded.length > 0) await flush();
    }
  }

  for (const task of tasks.toSorted(byPosition)) {
    const id = ids.get(task.id) as string;
    const original = await source.readLocal((view) => readOriginal(view, task));
    await copyTask(id, task, original);
    await copyComments(id, original);
    copies.asOf.set(task.id, original.asOf);
    source.session.progress(`Moving to ${target.name}`, copies.asOf.size, tasks.length);
  }
  await flush();
  return copies;
}
