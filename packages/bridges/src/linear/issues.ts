// Between Linear's terms and a ticket's.
import type { Status } from "@openmates/sdk";
import type { Column, FullTicket, Ticket, TicketComment } from "../tracker/service.ts";
import type { Authorship, Comment, HistoryEntry, State } from "./queries.ts";

/** Linear counts from urgent down, and this turns either scale into the other. */
export const flipPriority = (priority: number): number => priority && 5 - priority;

const KINDS: Record<string, Status> = {
  unstarted: "todo",
  started: "in_progress",
  completed: "done",
  canceled: "cancelled",
  duplicate: "cancelled",
};

export const columnOf = ({ id, name, type }: State): Column => ({ id, name, kind: KINDS[type] ?? "backlog" });
export const byCreation = (a: { createdAt: string }, b: { createdAt: string }) =>
  a.createdAt.localeCompare(b.createdAt);

/** Linear's dates have no time, so an instant becomes its day on this computer. */
export function dayOf(due: string | number | null | undefined): string | null | undefined {
  return typeof due === "number" ? new Date(due * 1000).toLocaleDateString("sv") : due;
}

/** An integration may post a stranger's words under the name of whoever installed it. */
function personBehind(id: string | null | undefined, ...others: unknown[]): string | null {
  return others.some(Boolean) ? null : (id ?? null);
}

export function commentOf({ id, body, createdAt, user, externalUser, botActor }: Comment): TicketComment {
  const name = (user ?? externalUser ?? botActor)?.name ?? null;
  const author = { id: personBehind(user?.id, externalUser, botActor), name };
  return { id, text: body, author, createdAt: Date.parse(createdAt) };
}

export type Authors = Pick<FullTicket, "writers" | "movers" | "accounted">;

/**
 * The history leaves out an issue's first three minutes, in which anyone may have moved or rewritten it. So its creator
 * counts as its mover only while nothing has touched it. Otherwise it takes a recorded move, whose maker saw its text.
 * @param isStep - Whether a label is one of the bridge's own.
 */
export function authorsOf(ticket: Ticket, authorship: Authorship, isStep: (label: string) => boolean): Authors {
  const { botActor, externalUserCreator, asksExternalUserRequester } = authorship;
  const creator = personBehind(authorship.creator?.id, botActor, externalUserCreator, asksExternalUserRequester);
  const entries = authorship.history.nodes.sort(byCreation);
  const actorOf = (entry: HistoryEntry): string | null => personBehind(entry.actorId, entry.botActor);
  const addsLabel = (entry: HistoryEntry) => entry.addedLabelIds?.some((id) => !isStep(id));
  const writersOf = (entry: HistoryEntry): (string | null)[] => [
    ...(entry.descriptionUpdatedBy ?? []).map(({ id }) => id),
    ...(entry.toTitle || entry.updatedDescription || addsLabel(entry) ? [actorOf(entry)] : []),
  ];
  const timeOf = (entry: HistoryEntry | undefined): number => (entry ? Date.parse(entry.createdAt) : 0);
  const [move, renaming] = [entries.findLast(({ toStateId }) => toStateId), entries.findLast(({ toTitle }) => toTitle)];
  const isUntouched = authorship.updatedAt === authorship.createdAt;
  const mover = move && move.toStateId === ticket.column?.id ? actorOf(move) : isUntouched ? creator : null;
  const isRenamedSince = renaming && renaming.toTitle !== ticket.fields.title;
  return {
    writers: [creator, ...entries.flatMap(writersOf), ...(isRenamedSince ? [null] : [])],
    movers: [mover],
    accounted: {
      title: timeOf(renaming),
      description: timeOf(entries.findLast((entry) => entry.updatedDescription || entry.descriptionUpdatedBy?.length)),
      labels: timeOf(entries.findLast(addsLabel)),
      column: timeOf(move),
    },
  };
}
