// Between a page's properties and a ticket.
import type { Client, PageObjectResponse, RichTextItemResponse, UpdatePageParameters } from "@notionhq/client";
import { PRIORITIES, type Status } from "@openmates/sdk";
import { keyword, PRIORITY_WORDS } from "../text/words.ts";
import { ServiceFault } from "../tracker/requests.ts";
import { type Ticket, type TicketChange, type TicketComment, ticketName } from "../tracker/service.ts";
import { OWN_PROPERTIES } from "./layout.ts";

const PIECE_CHARACTERS = 2000;
const MOST_PIECES = 100;
/** The address of a file in a page is signed anew at each reading. */
const FILE_SIGNATURE = /\?X-Amz-[^\s)">]*/g;

export type PageBody = Awaited<ReturnType<Client["pages"]["retrieveMarkdown"]>>;
type Comment = Awaited<ReturnType<Client["comments"]["list"]>>["results"][number];
type Value = PageObjectResponse["properties"][string];
type Layout = Record<string, string>;
export type Properties = NonNullable<UpdatePageParameters["properties"]>;

/** Plain text in the pieces that Notion takes. No character is cut in two. */
export function richText(text: string): { text: { content: string } }[] {
  const pieces: { text: { content: string } }[] = [];
  for (let start = 0; start < text.length; ) {
    const content = text.slice(start, start + PIECE_CHARACTERS).replace(/(?<=.)[\ud800-\udbff]$/s, "");
    pieces.push({ text: { content } });
    start += content.length;
  }
  if (pieces.length > MOST_PIECES)
    throw new ServiceFault("refused", "A Notion property holds at most 200,000 characters.");
  return pieces;
}

export function textOf(items: RichTextItemResponse[]): string {
  return items.map(({ plain_text: text, href }) => (href && href !== text ? `[${text}](${href})` : text)).join("");
}

export const bodyOf = ({ markdown }: PageBody): string => markdown.replace(FILE_SIGNATURE, "");

const textIn = (value: Value | undefined): string | undefined =>
  value?.type === "rich_text" ? textOf(value.rich_text) : undefined;

function dueIn(value: Value | undefined): string | number | null | undefined {
  if (value?.type !== "date") return undefined;
  const date = value.date?.end ?? value.date?.start ?? null;
  return date?.includes("T") ? Math.floor(Date.parse(date) / 1000) : date;
}

/** A field whose property is gone is left out, so that it does not count as cleared. */
export function ticketOf(page: PageObjectResponse, layout: Layout): Ticket {
  const values = Object.values(page.properties);
  const [status, description, priority, due, labels] = ["status", "description", "priority", "due", "labels"].map(
    (role) => values.find(({ id }) => id === layout[role]),
  );
  if (status?.type !== "status" && status?.type !== "select")
    throw new ServiceFault("denied", "The database's status property is gone. Remove the bridge and add it again.");
  const option = status.type === "status" ? status.status : status.select;
  const number = values.find((value) => value.type === "unique_id")?.unique_id;
  const title = values.find((value) => value.type === "title")?.title ?? [];
  return {
    id: page.id,
    identifier: number?.number
      ? ticketName("notion", [number.prefix, number.number].filter(Boolean).join("-"))
      : `NOTION-${page.id.slice(-8)}`,
    url: page.url,
    mark: textIn(page.properties[OWN_PROPERTIES.mark.name]) || null,
    createdAt: Date.parse(page.created_time),
    updatedAt: Date.parse(page.last_edited_time),
    column: option && { id: option.id, name: option.name, kind: (layout[`kind ${option.id}`] ?? "backlog") as Status },
    fields: {
      title: title.map(({ plain_text }) => plain_text).join(""),
      description: textIn(description),
      priority:
        priority?.type === "select" ? (PRIORITY_WORDS.get(keyword(priority.select?.name ?? "")) ?? 0) : undefined,
      due: dueIn(due),
    },
    labels: labels?.type === "multi_select" ? labels.multi_select.map(({ name }) => name).sort() : [],
    step: textIn(page.properties[OWN_PROPERTIES.step.name]) || null,
    archived: page.in_trash || page.is_archived,
    editors: [page.created_by.id, page.last_edited_by.id],
  };
}

export function propertiesFor({ title, description, priority, due, column }: TicketChange, layout: Layout): Properties {
  const properties: Properties = {};
  const set = (role: string, value: Properties[string]): void => {
    properties[layout[role] as string] = value;
  };
  if (title !== undefined) properties.title = { title: richText(title) };
  if (description !== undefined && layout.description !== "none")
    set("description", { rich_text: richText(description) });
  if (priority !== undefined) {
    const name =
      layout[`priority ${priority}`] ?? String(PRIORITIES[priority]).replace(/^./, (first) => first.toUpperCase());
    set("priority", { select: priority ? { name } : null });
  }
  if (due !== undefined)
    set("due", {
      date: due === null ? null : { start: typeof due === "number" ? new Date(due * 1000).toISOString() : due },
    });
  if (column) set("status", layout.statusType === "status" ? { status: { id: column } } : { select: { id: column } });
  return properties;
}

export function commentOf({ id, rich_text, created_by, created_time, display_name }: Comment): TicketComment {
  return {
    id,
    text: textOf(rich_text),
    author: { id: created_by.id, name: display_name.resolved_name },
    createdAt: Date.parse(created_time),
  };
}
