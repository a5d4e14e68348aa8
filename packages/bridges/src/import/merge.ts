import { isDeepStrictEqual } from "node:util";
import {
  type Body,
  type CreateIntent,
  type EditIntent,
  type ImportedFacts,
  type Metadata,
  mergeMetadata,
  metadataOf,
  type TaskSummary,
} from "@openmates/sdk";
import { digest, digests, type Memo, memoOf } from "./memo.ts";

/** A source's task in this board's terms. */
export interface Incoming
  extends Required<Pick<CreateIntent, "task" | "status" | "assignee" | "description" | "card">> {
  format: string;
  asOf: number | undefined;
  facts: ImportedFacts;
  metadata?: Metadata;
}

export const IMPORT_NOTE = { origin: "import" };

/** Each key of the metadata is merged as a field of its own. */
const METADATA = "metadata.";

function fieldsOf({
  status,
  assignee,
  description,
  card,
  metadata = {},
}: Omit<Incoming, "task" | "format" | "asOf" | "facts">) {
  // The board adds to aliases and positions of its own accord, and marks a link once it has verified it.
  const { aliases, position, sortDue, link, ...rest } = card;
  const thread = link && [link.provider, link.id];
  // In a list, so that an empty value has a digest too.
  const keys = Object.fromEntries(Object.entries(metadata).map(([key, value]) => [METADATA + key, [value]]));
  return { ...rest, ...keys, link: thread, status, assignee, description } as Record<string, unknown>;
}

function memoFor(incoming: Incoming): Memo {
  return {
    format: incoming.format,
    asOf: incoming.asOf,
    base: digests({ ...fieldsOf(incoming), facts: incoming.facts }),
  };
}

export function creation(incoming: Incoming): CreateIntent {
  const { task, status, assignee, card, description, facts } = incoming;
  const body = {
    imported: facts,
    importMemo: memoFor(incoming),
    metadata: mergeMetadata(undefined, incoming.metadata),
  };
  return { type: "create", task, status, assignee, card, description, body, note: IMPORT_NOTE };
}

/**
 * A field takes the source's value only if the source has changed it since the last import and nobody here has.
 * `kept` names the fields in which the board goes on differing from the source.
 */
export function merge(
  incoming: Incoming,
  current: TaskSummary,
  body: Body | undefined,
): { edit?: EditIntent; kept: string[] } {
  const description = body?.description ?? "";
  const here = digests(fieldsOf({ ...current, description, metadata: metadataOf(body) }));
  const next = memoFor(incoming);
  const last = memoOf(body);
  const names = Object.keys({ ...last?.base, ...next.base }).filter((name) => name !== "facts");
  const differing = names.filter((name) => here[name] !== next.base[name]);
  if (!last || last.format !== next.format || isDeepStrictEqual(last.base, next.base)) return { kept: differing };
  const isOlder =
    next.asOf !== undefined && last.asOf !== undefined && next.asOf !== last.asOf
      ? next.asOf < last.asOf
      : last.replaced?.includes(digest(next.base) as string);
  if (isOlder) return { kept: differing };

  const taken = new Set(differing.filter((name) => here[name] === last.base[name]));
  // Someone is at work on a claimed task, and a change of status or assignee would take it from them.
  if (current.claim) for (const name of ["status", "assignee"]) taken.delete(name);
  // Only a merge, or a person who chooses to skip it, finishes a task with work that is not merged.
  if (current.card.merge && incoming.status === "done") taken.delete("status");
  const set: Record<string, unknown> = {};
  const metadata: Metadata = {};
  for (const name of taken) {
    const key = name.startsWith(METADATA) ? name.slice(METADATA.length) : undefined;
    if (key !== undefined) metadata[key] = incoming.metadata?.[key] ?? null;
    else if (!["status", "assignee", "description"].includes(name))
      set[name] = (incoming.card as Record<string, unknown>)[name] ?? null;
  }
  const importMemo = { ...next, replaced: [...(last.replaced ?? []).slice(-50), digest(last.base)] };
  const edit: EditIntent = {
    type: "edit",
    task: incoming.task,
    ifVersion: current.version,
    status: taken.has("status") ? incoming.status : undefined,
    assignee: taken.has("assignee") ? incoming.assignee : undefined,
    description: taken.has("description") ? { from: description, to: incoming.description } : undefined,
    set,
    metadata,
    body: { imported: incoming.facts, importMemo },
    note: IMPORT_NOTE,
  };
  return { edit, kept: differing.filter((name) => !taken.has(name)) };
}
