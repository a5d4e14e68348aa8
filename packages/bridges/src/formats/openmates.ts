import {
  actorName,
  aiIdentity,
  BLOBS_PER_CHANGE,
  type Card,
  cardSchema,
  commentFactsSchema,
  fail,
  field,
  PLAIN_FIELDS,
  STATUSES,
  taskFactsSchema,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { EXPORT_VERSION } from "../export/json.ts";
import { isObject, type Reading } from "../source/fields.ts";
import type { Item } from "../source/json.ts";
import { badRecord, quoted, type SourceMilestone, type SourceTask } from "../source/record.ts";

const maybe = <Schema extends z.ZodMiniType>(schema: Schema) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );
const text = maybe(z.string());
const time = maybe(field.time());

const entrySchema = z.looseObject({
  entry_id: field.uuid(),
  kind: z.string(),
  actor_display_name: text,
  actor_identity: text,
  account_name: text,
  thread_id: text,
  message: text,
  created_at: time,
  edited_at: time,
  imported: z.optional(commentFactsSchema()),
  attachments: maybe(
    z
      .array(z.object({ name: z.string().check(z.minLength(1), z.maxLength(255)), data: z.optional(z.base64()) }))
      .check(z.maxLength(BLOBS_PER_CHANGE)),
  ),
});

const milestoneSchema = z.object({
  milestone_id: z.string(),
  name: z.string(),
  description: text,
  start_date: maybe(z.iso.date()),
  due_date: maybe(z.iso.date()),
  closed_at: time,
});

const card = cardSchema().shape;
const taskSchema = z.object({
  ...Object.fromEntries(PLAIN_FIELDS.map(({ name, stored }) => [name, maybe(stored())])),
  task_id: field.uuid(),
  short_id: text,
  title: z.string(),
  description: text,
  labels: maybe(z.array(z.string())),
  status: z.enum(STATUSES),
  assignee_type: text,
  assignee_identity: maybe(aiIdentity()),
  assignee_name: text,
  claimed_by: text,
  priority: maybe(card.priority),
  due_at: maybe(card.startAt),
  due_date: maybe(z.iso.date()),
  milestone: text,
  carried_from: maybe(z.array(z.string()).check(z.maxLength(100))),
  metadata: maybe(z.record(z.string(), z.unknown())),
  parent_id: text,
  depends_on: maybe(z.array(z.string())),
  discovered_from: text,
  criteria: maybe(z.array(z.object({ text: z.string(), done: z.boolean() }))),
  external_chat: maybe(card.link),
  blocked_reason_code: text,
  blocked_reason: text,
  created_at: time,
  updated_at: time,
  position: maybe(card.position),
  sort_due: maybe(card.sortDue),
  aliases: maybe(card.aliases),
  branch: maybe(card.branch),
  imported: z.optional(taskFactsSchema()),
  activity: maybe(z.array(entrySchema)),
});
/** Fields that the board works out for itself. */
const DERIVED = new Set([
  "priority_level",
  "version",
  "pending",
  "related",
  "unreadable",
  "display_id",
  "waiting_on",
  "subtask_progress",
  "milestone_id",
]);

/** An export's milestones, by their ids there. */
function readMilestones(list: unknown, { milestones }: Reading): Map<string, SourceMilestone | undefined> {
  const { data, error } = maybe(z.array(milestoneSchema)).safeParse(list);
  if (error)
    badRecord("milestones", `${quoted(error.issues[0]?.path.join(".") || "the list")} is missing or not valid.`);
  return new Map(
    data?.map(({ milestone_id, name, description, start_date: start, due_date: due, closed_at: closedAt }) => [
      milestone_id,
      milestones.add({ name, description, start, due, closedAt, closed: closedAt !== undefined }),
    ]),
  );
}

function readTask(
  { place, value }: Item,
  exporter: unknown,
  { warnings, milestones }: Reading,
  byId = new Map<string, SourceMilestone | undefined>(),
): SourceTask {
  const { data: task, error } = taskSchema.safeParse(value);
  if (!task) badRecord(place, `${quoted(error.issues[0]?.path.join(".") || "the task")} is missing or not valid.`);
  const activity = task.activity ?? [];
  if (task.description === undefined && !("description" in (value as object))) {
    warnings.add("This is a listing without descriptions. An export holds everything");
  }
  const unknown = Object.entries(value as object).filter(([name]) => !(name in taskSchema.shape || DERIVED.has(name)));
  const history = activity
    .filter(({ kind }) => kind === "lifecycle_update")
    .map((entry) => ({ status: entry.next_status, by: entry.actor_display_name, at: entry.created_at }));
  const own: Partial<Card> = {
    ...Object.fromEntries(PLAIN_FIELDS.map(({ key, name }) => [key, (task as Record<string, unknown>)[name]])),
    position: task.position,
    sortDue: task.sort_due,
    aliases: task.aliases,
    branch: task.branch,
    link: task.external_chat && { ...task.external_chat, imported: true },
    blocked: task.blocked_reason_code
      ? { code: task.blocked_reason_code, text: task.blocked_reason ?? null }
      : undefined,
  };
  return {
    place,
    key: task.task_id,
    uuid: task.task_id,
    id: task.short_id,
    title: task.title,
    description: task.description ?? "",
    status: task.status,
    priority: task.priority ?? 0,
    labels: task.labels ?? [],
    due: task.due_date ?? task.due_at,
    startAt: own.startAt,
    estimate: own.estimate,
    milestone: task.milestone === undefined ? undefined : milestones.add({ name: task.milestone }),
    parent: task.parent_id,
    dependsOn: task.depends_on ?? [],
    discoveredFrom: task.discovered_from,
    criteria: task.criteria ?? [],
    comments: activity.flatMap(({ entry_id, kind, message, imported, ...entry }) => {
      if (kind !== "comment" || message === undefined) return [];
      const author = imported ? (imported.author ?? undefined) : actorName(entry);
      const createdAt = imported ? (imported.created_at ?? undefined) : entry.created_at;
      const files = (entry.attachments ?? []).flatMap(({ name, data }) => {
        if (data === undefined) warnings.add("The export does not hold these files", `${task.short_id} ${name}`);
        return data === undefined ? [] : { name, data: Buffer.from(data, "base64") };
      });
      return {
        uuid: entry_id,
        author,
        createdAt,
        editedAt: entry.edited_at,
        thread: imported ? imported.thread_id : entry.thread_id,
        text: message,
        files,
      };
    }),
    assignee: task.assignee_name,
    author: activity.find((entry) => entry.event_type === "created")?.actor_display_name,
    createdAt: task.created_at,
    updatedAt: task.updated_at,
    extras: {
      ...Object.fromEntries(unknown.filter(([, it]) => it !== null)),
      ...(task.claimed_by && { claimed_by: task.claimed_by }),
      ...(history.length > 1 && { history }),
    },
    own: {
      card: own,
      ai: task.assignee_identity,
      metadata: task.metadata,
      carriedFrom: task.carried_from?.flatMap((id) => byId.get(id) ?? []),
      assignedToExporter: task.assignee_type === "user" && task.assignee_name === exporter,
      facts: task.imported,
    },
  };
}

export function read(items: Item[], reading: Reading): SourceTask[] {
  return items.flatMap((item) => {
    const file = item.value;
    if (!isObject(file) || "task_id" in file) return readTask(item, null, reading);
    if (Number(file.version) > EXPORT_VERSION) {
      fail("UPGRADE_REQUIRED", "This export was made by a newer release. Upgrade openmates to import it.");
    }
    if (!Array.isArray(file.tasks)) badRecord(item.place, 'expected an export with a list of "tasks".');
    const milestones = readMilestones(file.milestones, reading);
    return file.tasks.map((value, at) =>
      readTask({ place: `task ${at + 1}`, value }, file.exported_by, reading, milestones),
    );
  });
}
