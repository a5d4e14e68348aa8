// Notion lists no comment of a resolved discussion, and offers no other way to learn of one.
import type { FullTicket } from "../tracker/service.ts";
import { referencesIn } from "./comments.ts";
import type { SyncedTask, SyncState } from "./state.ts";

const ASK_AGAIN =
  "The question was resolved before an answer had been read, and resolved comments are hidden from this bridge. " +
  "The task is still waiting, so please answer again in a new comment.";

/** Asks for the answer again if a question's discussion has gone and nothing came of it. */
export function followQuestion(
  { task, state }: SyncedTask,
  ticket: FullTicket,
  isAnswered: boolean,
  next: SyncState,
): void {
  if (!state.question) return;
  const waits = task.status === "blocked" && !isAnswered;
  if (waits && referencesIn(ticket.comments).includes(state.question)) return;
  next.question = undefined;
  if (waits) next.notice = { id: `resolved ${state.question}`, text: ASK_AGAIN, asks: true };
}
