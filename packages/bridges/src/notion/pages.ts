// Between a page's properties and a ticket.
import type { Client, PageObjectResponse, UpdatePageParameters } from "@notionhq/client";
import { PRIORITIES, type Status } from "@openmates/sdk";
import { keyword, PRIORITY_WORDS } from "../text/words.ts";
import { ServiceFault } from "../tracker/requests.ts";
import { type Ticket, type TicketChange, type TicketComment, ticketName } from "../tracker/service.ts";
import { dueOf, withDue } from "./dates.ts";
import { OWN_PROPERTIES } from "./layout.ts";
import { editedText, plainTextOf, textOf } from "./rich-text.ts";

type Comment = Awaited<ReturnType<Client["comments"]["list"]>>["results"][number];
type Value = PageObjectResponse["properties"][string];
type Layout = Record<string, string>;
export type Properties = NonNullable<UpdatePageParameters["properties"]>;

const textIn = (value: Value | undefined): string | undefined =>
  value?.type === "rich_text" ? textOf(value.rich_text) : undefined;

/** The properties that hold more than a task's fields say. */
interface Kept {
  title: Extract<Value, { type: "title" }>["title"];
  text: Value | undefined;
  date: Value | undefined;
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
      title: plainTextOf(title),
      description: textIn(description),
      priority:
        priority?.type === "select" ? (PRIORITY_WORDS.get(keyword(priority.select?.name ?? "")) ?? 0) : undefined,
      due: due?.type === "date" ? dueOf(due.date) : undefined,
    },
    labels: labels?.type === "multi_select" ? labels.multi_select.map(({ name }) => name).sort() : [],
    step: textIn(page.properties[OWN_PROPERTIES.step.name]) || null,
    archived: page.in_trash || page.is_archived,
    editors: [page.created_by.id, page.last_edited_by.id],
    properties: { title, text: description, date: due } satisfies Kept,
  };
}

export function propertiesFor(ticket: Ticket, change: TicketChange, layout: Layout): Properties {
  const { title, description, priority, due, column } = change;
  const { title: oldTitle, text, date } = ticket.properties as Kept;
  const properties: Properties = {};
  const set = (role: string, value: Properties[string]): void => {
    properties[layout[role] as string] = value;
  };
  if (title !== undefined) properties.title = { title: editedText(oldTitle, title, plainTextOf) };
  if (description !== undefined && layout.description !== "none")
    set("description", {
      rich_text: editedText(text?.type === "rich_text" ? text.rich_text : [], description, textOf),
    });
  if (priority !== undefined) {
    const name =
      layout[`priority ${priority}`] ?? String(PRIORITIES[priority]).replace(/^./, (first) => first.toUpperCase());
    set("priority", { select: priority ? { name } : null });
  }
  if (due !== undefined) set("due", { date: withDue(date?.type === "date" ? date.date : null, due) });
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
