import {
  type Assignee,
  assigneeAfter,
  blobsOf,
  type ChangeOf,
  endOfEntry,
  ownerOf,
  provenDevice,
  type RosterRow,
  rowKey,
  subjectOf,
} from "@openmates/protocol";
import type { Content } from "../model/content.ts";
import type { EditIntent, Intent } from "../model/intents.ts";
import { fieldText, type Values } from "../model/merge-fields.ts";
import { metadataOf, metadataPatch } from "../model/metadata.ts";
import { INSTRUCTIONS } from "../model/task-text.ts";
import { versionBefore } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

/** The two sides of a fork, which begins at entry `first`. */
export interface Fork {
  abandoned: ProjectView;
  kept: ProjectView;
  first: number;
}

function extras<Fields extends object>(fields: Fields): Fields | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

/** The fields of a body that are written whole, and not merged. */
function otherFields({ description, metadata, ...others }: Content<"body">): Values {
  return others;
}

function before({ log }: ProjectView, { change, at }: LogEvent): AsyncGenerator<LogEvent> {
  return log.events(subjectOf(change), { beyond: at, reverse: true, limit: 10 });
}

async function contentBefore<Purpose extends "card" | "body" | "record">(
  replica: ProjectView,
  event: LogEvent,
  purpose: Purpose,
): Promise<Content<Purpose> | undefined> {
  for await (const earlier of before(replica, event)) {
    const content = await replica.open(earlier, purpose);
    if (content) return content;
  }
}

async function assigneeBefore(replica: ProjectView, event: LogEvent): Promise<Assignee> {
  const sinceAssigned: LogEvent[] = [];
  for await (const earlier of before(replica, event)) {
    sinceAssigned.push(earlier);
    if ("assignee" in earlier.change && earlier.change.assignee !== undefined) break;
  }
  return sinceAssigned.reduceRight<Assignee>((held, { change, account }) => assigneeAfter(change, account, held), null);
}

/** The claim that a task holds on the kept branch, if both branches know of it. */
async function commonClaim({ kept, first }: Fork, task: string): Promise<NonNullable<EditIntent["saw"]>["claim"]> {
  for await (const { change } of kept.log.events(task, { beyond: endOfEntry(first - 1) })) {
    if (change.type === "task.update" && change.action === "claim") return null;
  }
  return (await kept.log.row(rowKey.task(task)))?.claim ?? null;
}

/** Text that is sent again may hold what another device wrote around the fork, so it is no longer plainly its signer's. */
async function originAfterFork(
  { abandoned, kept, first }: Fork,
  event: LogEvent,
  alsoKept = false,
): Promise<string | undefined> {
  for (const { log, owner } of alsoKept ? [abandoned, kept] : [abandoned]) {
    for await (const { at, change } of log.events(subjectOf(event.change), { beyond: endOfEntry(first - 1) })) {
      if (log === abandoned.log && at[0] >= event.at[0]) break;
      const hasText = ["card", "body", "value"].some((part) => part in change);
      if (hasText && (await log.deviceAt(at[0])) !== owner.device.id) return "restore";
    }
  }
}

async function editOf(fork: Fork, event: LogEvent, change: ChangeOf<"task.update">): Promise<EditIntent> {
  const { abandoned } = fork;
  const { task, status, assignee, actor } = change;
  const card: Values | null | undefined = await abandoned.open(event, "card");
  const body = await abandoned.open(event, "body");
  const oldBody = body ? await contentBefore(abandoned, event, "body") : undefined;
  const oldCard: Values | undefined = (card && (await contentBefore(abandoned, event, "card"))) || undefined;
  const changed = Object.keys({ ...oldCard, ...card }).filter(
    (field) => fieldText(oldCard, field) !== fieldText(card ?? undefined, field),
  );
  const { replaced: _, ...note } = (await abandoned.open(event, "note")) ?? {};
  if (body || INSTRUCTIONS.some((field) => changed.includes(field))) note.origin ??= await originAfterFork(fork, event);
  return {
    type: "edit",
    task,
    status,
    assignee,
    actor,
    note: extras(note),
    body: body ? extras(otherFields(body)) : undefined,
    metadata: body ? metadataPatch(metadataOf(oldBody), metadataOf(body)) : undefined,
    set: Object.fromEntries(changed.map((field) => [field, card?.[field] ?? null])),
    description: body ? { from: oldBody?.description ?? "", to: body.description } : undefined,
    saw: {
      status: event.lifecycle?.from ?? status ?? "todo",
      assignee: await assigneeBefore(abandoned, event),
      claim: await commonClaim(fork, task),
      card: Object.fromEntries(changed.map((field) => [field, oldCard?.[field]])),
    },
  };
}

async function commentEditOf(
  view: ProjectView,
  event: LogEvent,
  change: ChangeOf<"comment.edit">,
): Promise<Intent | null> {
  const content = await view.open(event, "comment");
  if (!content) return null;
  const { task, comment, actor } = change;
  const previous = await versionBefore(view, change);
  const message = { from: (await view.open(previous, "comment"))?.message ?? "", to: content.message };
  return {
    type: "comment-edit",
    task,
    comment,
    actor,
    message,
    note: { thread: content.thread, origin: content.origin },
  };
}

/**
 * What the author of a change to a task or a record meant, unless it erases. Null if it can no longer be read.
 * @param tracksOrigin - The kinds of record that are declared so.
 */
export async function contentIntent(fork: Fork, event: LogEvent, tracksOrigin: string[]): Promise<Intent | null> {
  const { abandoned } = fork;
  const { change } = event;
  switch (change.type) {
    case "task.create": {
      const { task, status, assignee, actor } = change;
      const card = await abandoned.open(event, "card");
      const { description, ...body } = (await abandoned.open(event, "body")) ?? {};
      const note = (await abandoned.open(event, "note")) ?? undefined;
      return card
        ? { type: "create", task, status, assignee, actor, card, description, body: extras(body), note }
        : null;
    }
    case "task.update":
      return change.action ? null : editOf(fork, event, change);
    case "task.trash":
      return { type: "trash", task: change.task };
    case "task.restore":
      return { type: "restore", task: change.task, note: (await abandoned.open(event, "note")) ?? undefined };
    case "comment.add": {
      const { task, comment, actor } = change;
      const content = await abandoned.open(event, "comment");
      const secrets = (await abandoned.open(event, "files"))?.files ?? [];
      const files = blobsOf(change).flatMap((blob, index) => (secrets[index] ? { ...secrets[index], blob } : []));
      return content ? { type: "comment", task, comment, actor, content, files } : null;
    }
    case "comment.edit":
      return commentEditOf(abandoned, event, change);
    case "record.put": {
      const { kind, id } = change;
      const value = ownerOf(change).subject !== "settings:relay" && (await abandoned.open(event, "record"));
      const saw = (await contentBefore(abandoned, event, "record")) ?? {};
      if (value && tracksOrigin.includes(kind)) value.origin ??= await originAfterFork(fork, event, true);
      return value ? { type: "record", kind, id, value, saw, blobs: change.blobs } : null;
    }
    default:
      return null;
  }
}

/** What must be asked again for a change with no content to hold on the kept branch. */
export function headerIntent(change: LogEvent["change"], ours: RosterRow, kept: RosterRow): Intent | null {
  const holds = (roster: RosterRow, device: string): boolean =>
    Object.values(roster).some(({ devices }) => devices.includes(device));
  const again = (wanted: unknown): Intent | null => (wanted ? { type: "change", change } : null);
  switch (change.type) {
    case "task.delete":
      return { type: "delete", task: change.task };
    case "record.delete":
      return { type: "record", kind: change.kind, id: change.id, value: null };
    case "member.add":
      return again(ours[change.account] && !kept[change.account]);
    case "member.role":
      return again(ours[change.account]?.role === change.role && kept[change.account]?.role !== change.role);
    case "member.remove":
      return again(!ours[change.account] && kept[change.account]);
    case "device.remove":
      return again(holds(kept, change.device));
    case "device.add": {
      const device = provenDevice(change.proof);
      return holds(ours, device) && !holds(kept, device)
        ? {
            type: "device",
            proof: change.proof,
            expires: change.expires,
            receipt: change.receipt,
            browser: change.browser,
          }
        : null;
    }
    default:
      return again(["comment.delete", "grant.add", "log.policy"].includes(change.type));
  }
}
