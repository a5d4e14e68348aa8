import { type CommentIntent, compactCard, type Intent, type ProjectView, shortId } from "@openmates/sdk";
import { nameOf } from "../source/links.ts";
import { keyMaker, type SourceComment, type SourceMilestone, type SourceTask } from "../source/record.ts";
import { type Assigner, assigner } from "./assignees.ts";
import { keepAsText } from "./graph.ts";
import { type Identities, identify } from "./identity.ts";
import { closingLinks } from "./joined-graph.ts";
import { creation, IMPORT_NOTE, type Incoming, merge } from "./merge.ts";
import { planMilestones } from "./milestones.ts";
import type { Source } from "./read.ts";

/** A comment with the files that must be uploaded before it. */
type PlannedComment = CommentIntent & { uploads?: SourceComment["files"] };
export type PlannedIntent = Exclude<Intent, CommentIntent> | PlannedComment;

export type Plan = Record<"created" | "updated" | "unchanged", number> & { intents: PlannedIntent[] };

/** An id that this board's own numbers also answer to. */
const LIKE_OURS = /^(?:task-|#)?\d+$/i;

function aliasesOf({ id, uuid, own }: SourceTask, { format, warnings }: Source): string[] | undefined {
  if (uuid || id === undefined) return own?.card.aliases;
  if (!LIKE_OURS.test(id)) return [id];
  warnings.add(`Ids that look like this board's own numbers always work with "${format}:" before them`);
  return [id, `${format}:${id.replace("#", "")}`];
}

function factsOf(task: SourceTask, { format }: Source): Incoming["facts"] {
  const earlier = task.own?.facts;
  if (earlier) return { ...earlier, extras: { ...earlier.extras, ...task.extras } };
  return {
    source: format,
    id: task.id ?? null,
    author: task.author ?? null,
    assignee: task.assignee ?? null,
    created_at: task.createdAt ?? null,
    updated_at: task.updatedAt ?? null,
    closed_at: task.closedAt ?? null,
    extras: task.extras,
  };
}

function translate(
  task: SourceTask,
  source: Source,
  { ids }: Identities,
  assign: Assigner,
  milestones: Map<SourceMilestone, string>,
): Incoming {
  const idOf = (key: string | undefined) => (key === undefined ? undefined : ids.get(key));
  const { assignee, importedAi } = assign(task);
  const { title, labels, priority, due, startAt, estimate, criteria, status, description } = task;
  const card = compactCard({
    ...task.own?.card,
    ...{ title, labels, priority, due, startAt, estimate, criteria, importedAi },
    milestone: task.milestone && milestones.get(task.milestone),
    carriedFrom: task.own?.carriedFrom?.map((milestone) => milestones.get(milestone)),
    parent: idOf(task.parent),
    dependsOn: task.dependsOn.map(idOf),
    discoveredFrom: idOf(task.discoveredFrom),
    aliases: aliasesOf(task, source),
  });
  const facts = factsOf(task, source);
  const id = idOf(task.key) as string;
  const metadata = task.own?.metadata;
  return {
    task: id,
    format: source.format,
    asOf: task.updatedAt,
    status,
    assignee,
    description,
    card,
    metadata,
    facts,
  };
}

/** A comment is known by its author and text, since few sources give it an id and some give its time no zone. */
function commentsOf(task: SourceTask, id: string, identities: Identities): PlannedComment[] {
  const nameFor = keyMaker();
  return task.comments.map(({ uuid, author = null, createdAt = null, editedAt, thread, text, files }) => ({
    type: "comment",
    task: id,
    comment: uuid ?? identities.commentId(id, nameFor(JSON.stringify([author, text]))),
    content: {
      message: text,
      ...IMPORT_NOTE,
      imported: { author, created_at: createdAt, thread_id: thread, edited_at: editedAt },
    },
    uploads: files,
  }));
}

/** Works out every write, and refuses what could not land, before anything is written. */
export async function planImport(
  view: ProjectView,
  source: Source,
  collection: string | undefined,
  now: number,
): Promise<Plan> {
  const { tasks, warnings } = source;
  const identities = await identify(view, source, collection);
  const assign = await assigner(view, warnings);
  const milestones = await planMilestones(view, source, now);
  const plan: Plan = { intents: [...identities.intents, ...milestones.intents], created: 0, updated: 0, unchanged: 0 };
  const known = await view.knownTasks([...identities.ids.values()]);
  let addsLinks = false;
  for (const task of tasks) {
    const incoming = translate(task, source, identities, assign, milestones.ids);
    const row = known.get(incoming.task);
    const current = row && (await view.task(incoming.task));
    let writes: Intent[] = [];
    if (!row) writes = [creation(incoming), ...commentsOf(task, incoming.task, identities)];
    else if (!current) warnings.add("Skipped, because they were deleted here", nameOf(task));
    else {
      const { edit, kept } = merge(incoming, current, (await view.current(current.id, "body")).content);
      if (kept.length > 0) {
        warnings.add("Skipped, because the board has later work", `${shortId(current.number)} (${kept.join(", ")})`);
      }
      if (edit) writes.push(edit);
      for (const intent of commentsOf(task, current.id, identities)) {
        if (!(await view.comment(current.id, intent.comment))) writes.push(intent);
      }
    }
    addsLinks ||= writes.length > 0 && !!(incoming.card.parent || incoming.card.dependsOn);
    plan[row ? (writes.length > 0 ? "updated" : "unchanged") : "created"]++;
    for (const intent of writes) plan.intents.push(intent);
  }
  const closing = addsLinks && plan.created < tasks.length ? await closingLinks(view, plan.intents) : [];
  if (closing.length === 0) return plan;
  const byId = new Map(tasks.map((task) => [identities.ids.get(task.key), task]));
  for (const { task, kind, to } of closing)
    keepAsText(byId.get(task) as SourceTask, kind, byId.get(to) as SourceTask, warnings);
  return planImport(view, source, collection, now);
}
