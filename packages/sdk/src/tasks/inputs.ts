import { fail, LIMITS, STATUSES } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Parsed } from "../input/fields.ts";
import { asAssignee, choice, date, deliveryId, flag, longText, optional, several, shortText } from "../input/fields.ts";
import { PRIORITIES } from "../model/content.ts";
import type { CardPatch } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { resolveTask, resolveTasks } from "./resolve.ts";

export const status = () => choice("status", STATUSES, { canceled: "cancelled" });

/** A name or a number from 0 to 4, as that number. */
export function priority() {
  const aliases = { normal: "medium", ...Object.fromEntries(PRIORITIES.entries()) } as const;
  const named = z.pipe(
    choice("priority", PRIORITIES, aliases),
    z.transform((name) => PRIORITIES.indexOf(name)),
  );
  return z.union([named, z.int().check(z.gte(0), z.lte(4))]);
}

export const labels = (description: string) =>
  optional(several(shortText("label", LIMITS.labelCharacters)), description);
const when = (description: string) => optional(z.nullable(date()), description);

/** What `create` and `edit` share. */
export function taskFields() {
  return {
    description: optional(longText("description", { blank: true }), "The details, in Markdown"),
    assign: optional(z.string(), "user (me), a member's name, openmates, codex, claude-code or unassigned"),
    status: optional(status(), "Its status"),
    priority: optional(priority(), "Its priority"),
    labels: labels("Its labels"),
    due: when('When it is due: 2027-03-14, tomorrow, "friday 5pm", or none'),
    startAt: when("Hold it until this time, or none"),
    parent: optional(z.nullable(z.string()), "The task that it is a subtask of, or none"),
    dependsOn: optional(several(z.string()), "Tasks that must be finished first"),
    discoveredFrom: optional(z.nullable(z.string()), "The task during which it was found, or none"),
    criteria: optional(several(shortText("criterion")), "Acceptance criteria"),
    autoClaim: flag("Offer it to any free runner"),
    externalChat: optional(z.nullable(z.string()), "The thread to link: codex:UUID, claude-code:UUID, or none"),
    asAssignee: asAssignee(),
    deliveryId: deliveryId(),
  };
}

export type TaskFields = Parsed<ReturnType<typeof taskFields>> & { title?: string };

function isNone(value: string | number | null): value is null {
  return value === null || String(value).trim().toLowerCase() === "none";
}

export function checkCount(count: number, most: number, what: string): void {
  if (count > most) fail("LIMIT_EXCEEDED", `A task can have at most ${most.toLocaleString("en")} ${what}.`);
}

/** The card fields that `input` sets on `task`, or on a new task, within the limits. `changeTasks` checks edits for cycles. */
export async function cardPatch(
  view: ProjectView,
  input: TaskFields,
  task: TaskSummary | null,
  now: number,
): Promise<CardPatch> {
  const labels = input.labels && [...new Set(input.labels)];
  checkCount(labels?.length ?? 0, LIMITS.labels, "labels");
  checkCount(input.dependsOn?.length ?? 0, LIMITS.dependencies, "dependencies");
  checkCount(input.criteria?.length ?? 0, LIMITS.criteria, "criteria");
  const ticked = new Set(task?.card.criteria?.filter(({ done }) => done).map(({ text }) => text));
  const patch: CardPatch = {
    title: input.title,
    labels,
    priority: input.priority,
    autoClaim: input.autoClaim,
    criteria: input.criteria?.map((text) => ({ text, done: ticked.has(text) })),
  };
  if (input.due !== undefined || input.startAt !== undefined) {
    const { parseInstant, parseWhen } = await import("./when.ts");
    if (input.due !== undefined) patch.due = isNone(input.due) ? null : await parseWhen(input.due, now);
    if (input.startAt !== undefined)
      patch.startAt = isNone(input.startAt) ? null : await parseInstant(input.startAt, now);
  }
  const parent = input.parent === undefined || isNone(input.parent) ? undefined : await resolveTask(view, input.parent);
  if (input.parent !== undefined) patch.parent = parent?.id ?? null;
  const dependsOn =
    input.dependsOn &&
    (
      await resolveTasks(
        view,
        input.dependsOn.filter((id) => !isNone(id)),
      )
    ).map(({ id }) => id);
  patch.dependsOn = dependsOn;
  if (input.discoveredFrom !== undefined)
    patch.discoveredFrom = isNone(input.discoveredFrom) ? null : (await resolveTask(view, input.discoveredFrom)).id;
  if (!task && parent) {
    const { checkEdges } = await import("./graph.ts");
    await checkEdges(view, [{ task, parent: parent.id, dependsOn: dependsOn ?? [] }]);
  }
  return patch;
}
