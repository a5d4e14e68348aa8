import { fail, hashFields, LIMITS, type ProjectView, shorten, type TaskSummary } from "@openmates/sdk";
import type { Field, Fields, Ticket } from "../tracker/service.ts";

export async function fieldsOf(view: ProjectView, { id, card }: TaskSummary): Promise<Fields> {
  const description = await view.description(id);
  return { title: card.title, description, priority: card.priority ?? 0, due: card.due ?? null };
}

/** The record outlives its task, so it holds none of its text. */
export function digestOf(value: unknown): string | undefined {
  return value ? hashFields("bridge field", JSON.stringify(value)).slice(0, 16) : undefined;
}

/** A ticket's value as a task can hold it. */
export function fitted<Name extends Field>(field: Name, value: Fields[Name]): Fields[Name] {
  if (field === "description" && Buffer.byteLength(value as string) > LIMITS.textBytes)
    fail("LIMIT_EXCEEDED", "Its description is longer than the 1 MiB that a task can hold.");
  if (field !== "title") return value;
  return (shorten((value as string).trim(), LIMITS.titleCharacters) || "Untitled") as Fields[Name];
}

export const labelsOf = (ticket: Ticket): string[] =>
  ticket.labels.slice(0, LIMITS.labels).map((label) => shorten(label, LIMITS.labelCharacters));
