import { type CardPatch, type EditIntent, LIMITS, mergeText, type ProjectView } from "@openmates/sdk";
import { type Field, type Fields, naming, type Ticket } from "../tracker/service.ts";
import { digestOf, fieldsOf, fitted, labelsOf } from "./fields.ts";
import type { SyncedTask, SyncState } from "./state.ts";

/** The words of a text without its Markdown: list numbers, tags, and the repeat of an address that became a link. */
function wording(text: string): string {
  const plain = text
    .replace(/^[ \t]*\d+[.)] |<\/?[a-z_-]+\/?\\?>/gm, "")
    .replace(/\[([^\]\n]{1,2000})\]\(<?\1>?\)/g, "$1");
  return plain.replace(/[^\p{L}\p{N}]+/gu, "");
}

async function earlierDescription(view: ProjectView, task: string, digest: string | undefined): Promise<string> {
  if (!digest) return "";
  for await (const event of view.events(task, { reverse: true })) {
    const description = (await view.open(event, "body"))?.description;
    if (description && digestOf(description) === digest) return description;
  }
  return "";
}

/**
 * Takes each field that changed on the ticket, and notes in `next` what is then agreed. Descriptions that both sides
 * changed merge by line. Where two edits collide the ticket's stands, and the other stays in the task's history.
 */
export async function pullFields(
  view: ProjectView,
  { task, state }: SyncedTask,
  ticket: Ticket,
  next: SyncState,
): Promise<Pick<EditIntent, "set" | "add" | "remove" | "description">> {
  const own = await fieldsOf(view, task);
  const set: CardPatch = {};
  let description: EditIntent["description"];
  for (const [field, raw] of Object.entries(ticket.fields) as [Field, Fields[Field] | undefined][]) {
    const base = state.fields[field] ?? {};
    if (raw === undefined || digestOf(raw) === base.there) continue;
    let agreed = fitted(field, raw);
    if (field !== "description") {
      if (agreed !== own[field]) Object.assign(set, { [field]: agreed });
    } else if (digestOf(own.description) === base.here) description = { from: own.description, to: agreed as string };
    // This is the board's own edit, sent by a process that did not live to note it.
    else if (wording(own.description) === wording(agreed as string)) agreed = own.description;
    else {
      const from = await earlierDescription(view, task.id, base.here);
      const merged = await mergeText(own.description, { from, to: agreed as string });
      description = { from: own.description, to: merged.text };
    }
    next.fields = { ...next.fields, [field]: { here: digestOf(agreed), there: digestOf(raw) } };
  }

  const [before, labels] = [state.labels ?? [], labelsOf(ticket)];
  const digests = labels.map((label) => digestOf(label) as string);
  const had = task.card.labels ?? [];
  const added = labels.filter((label) => !before.includes(digestOf(label) as string) && !had.includes(label));
  const removed = had.filter((label) => before.includes(digestOf(label) as string) && !labels.includes(label));
  if (digests.join() !== before.join()) next.labels = digests;
  if (task.card.branch !== ticket.identifier) Object.assign(set, naming(ticket.identifier, task.card.aliases));
  return {
    set: Object.keys(set).length > 0 ? set : undefined,
    description: description?.from === description?.to ? undefined : description,
    add: added.length > 0 ? { labels: added.slice(0, LIMITS.labels - had.length) } : undefined,
    remove: removed.length > 0 ? { labels: removed } : undefined,
  };
}
