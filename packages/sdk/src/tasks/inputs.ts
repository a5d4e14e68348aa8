import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { asAssignee, deliveryId, longText, optional, type Parsed } from "../input/fields.ts";
import type { CardPatch } from "../model/intents.ts";
import type { Values } from "../model/merge-fields.ts";
import { metadataInput } from "../model/metadata.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { Criterion } from "../model/task.ts";
import { type CARD_FIELDS, type CardKey, cardFields, fieldOf, type KeyWith } from "../model/task-fields.ts";
import { status } from "../model/words.ts";
import type { ProjectView } from "../replica/view.ts";
import { resolveTask, resolveTasks } from "./resolve.ts";

type CardInputs = { [Key in KeyWith<{ input: object }>]: ReturnType<(typeof CARD_FIELDS)[Key]["input"]> };

/** The input of `create`, which `edit` builds on. */
export function taskFields() {
  const inputs = cardFields.flatMap(([key, { input }]) => (input ? [[key, input()]] : []));
  const { title, ...others } = Object.fromEntries(inputs) as CardInputs;
  return {
    title,
    description: optional(longText("description", { blank: true }), "The details, in Markdown"),
    assign: optional(z.string(), "user (me), a member's name, openmates, codex, claude-code or unassigned"),
    status: optional(status(), "Its status"),
    ...others,
    metadata: optional(metadataInput(), "An app's own JSON values, merged by key. Null takes a key off"),
    externalChat: optional(z.nullable(z.string()), "The thread to link: codex:UUID, claude-code:UUID, or none"),
    asAssignee: asAssignee(),
    deliveryId: deliveryId(),
  };
}

export type TaskFields = Partial<Parsed<ReturnType<typeof taskFields>>>;

export const isNone = (value: unknown): boolean => value === null || String(value).trim().toLowerCase() === "none";

/** Refuses a list that is longer than its field allows. */
export function checkItems(field: CardKey, count: number): void {
  const { most = count, label } = fieldOf(field);
  if (count > most) fail("LIMIT_EXCEEDED", `A task can have at most ${most.toLocaleString("en")} ${label}.`, { field });
}

async function storedList(
  view: ProjectView,
  key: CardKey,
  typed: string[],
  task: TaskSummary | null,
): Promise<unknown[]> {
  const { format, merge } = fieldOf(key);
  const items = merge === "set" && format !== "task" ? [...new Set(typed)] : typed;
  checkItems(key, items.length);
  if (format === "task") {
    const named = items.filter((id) => !isNone(id));
    return (await resolveTasks(view, named)).map(({ id }) => id);
  }
  if (format !== "checklist") return items;
  const ticked = (task?.card[key] as Criterion[] | undefined)?.filter(({ done }) => done) ?? [];
  return items.map((text) => ({ text, done: ticked.some((own) => own.text === text) }));
}

async function storedValue(
  view: ProjectView,
  key: CardKey,
  typed: string | number,
  task: TaskSummary | null,
  now: number,
): Promise<unknown> {
  const { format } = fieldOf(key);
  if (!["task", "milestone", "time", "time or day"].includes(format)) return typed;
  if (isNone(typed)) return null;
  if (format === "task") return (await resolveTask(view, String(typed))).id;
  if (format === "milestone") {
    const { resolveOpenMilestone } = await import("../milestones/resolve.ts");
    return resolveOpenMilestone(view, String(typed), now, task?.card.milestone);
  }
  const { parseInstant, parseWhen } = await import("./when.ts");
  return (format === "time" ? parseInstant : parseWhen)(typed, now);
}

/** The card fields that `input` sets on `task`, or on a new task. It does not check for cycles. */
export async function cardPatch(
  view: ProjectView,
  input: Values,
  task: TaskSummary | null,
  now: number,
): Promise<CardPatch> {
  const patch: Values = {};
  for (const [key, field] of cardFields) {
    const typed = input[key] as string[] | string | number | undefined;
    if (!field.input || typed === undefined) continue;
    patch[key] = await (Array.isArray(typed)
      ? storedList(view, key, typed, task)
      : storedValue(view, key, typed, task, now));
  }
  return patch;
}
