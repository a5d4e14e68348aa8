import {
  type Author,
  commentAuthors,
  currentComment,
  type LogEvent,
  type ProjectView,
  rejectionEvents,
} from "@openmates/sdk";
import { mark } from "../tools/marking.ts";

/** A comment, with who wrote it. */
export interface Quote {
  /** Its text. */
  message: string;
  /** Null for the user's own words. */
  written_by: string | null;
  /** When it was written, in Unix seconds. */
  created_at: number;
}

/** Names all who had a hand in some text, unless only the user did. */
export async function writtenBy(view: ProjectView, authors: Author[] | undefined): Promise<string | null> {
  const text = await mark({ view }, "", authors);
  return typeof text === "string" ? null : text.by;
}

async function quoteOf(view: ProjectView, event: LogEvent | undefined): Promise<Quote | null> {
  const { content: comment } = await currentComment(view, event);
  if (!event || !comment) return null;
  const written_by = await writtenBy(view, await commentAuthors(view, event));
  return { message: comment.message, written_by, created_at: event.time };
}

export interface News {
  /** Why the work was sent back. It stands until the task is submitted again. */
  rejection: Quote | null;
  /** The newest comments, oldest first. */
  comments: Quote[];
}

/** @param isSeen - True for the newest event that the reader knows of. Earlier comments are left out. */
export async function newsOf(
  view: ProjectView,
  task: string,
  most: number,
  isSeen: (event: LogEvent) => boolean = () => false,
): Promise<News> {
  const explanation = (await rejectionEvents(view, task))?.comment;
  const comments: Quote[] = [];
  for await (const event of view.eventsAndComments(task, { reverse: true, limit: 50 })) {
    if (isSeen(event) || comments.length === most) break;
    const quote = event.at.join() !== explanation?.at.join() && (await quoteOf(view, event));
    if (quote) comments.unshift(quote);
  }
  return { rejection: await quoteOf(view, explanation), comments };
}
