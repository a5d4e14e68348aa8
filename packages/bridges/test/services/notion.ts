import { randomUUID } from "node:crypto";
import {
  type Call,
  type Card,
  type Edit,
  type Json,
  PEOPLE,
  type Person,
  type Reply,
  reformat,
  STATUSES,
  Tracker,
} from "./tracker.ts";

const OPTIONS = STATUSES.map((name) => ({ id: randomUUID(), name }));
const GROUPS = ["To-do", "In progress", "Complete"].map((name, index) => ({
  name,
  option_ids: OPTIONS.slice(2 * index, 2 * index + 2).map(({ id }) => id),
}));

const minute = (time: number): number => time - (time % 60_000);
const iso = (time: number): string => new Date(minute(time)).toISOString();
const error = (status: number, code: string, message: string, additional_data?: object): Reply => ({
  status,
  body: { object: "error", status, code, message, additional_data },
});

/** In a card's text, `{{@Name}}` stands for a mention, `{{*words}}` for bold and `{{>address}}` for a link preview. */
function richText(text: string | null) {
  const parts = text?.split(/(\{\{.+?\}\})/) ?? [];
  return parts.flatMap((part): Json[] => {
    const [, sign, words = part] = /^\{\{([@*>])(.+)\}\}$/.exec(part) ?? [];
    const common = { href: null, annotations: { bold: sign === "*", color: "default" } };
    const user = Object.values(PEOPLE).find(({ name }) => name === words);
    if (sign === "@") return [{ ...common, type: "mention", mention: { type: "user", user }, plain_text: `@${words}` }];
    const mention = { type: "link_preview", link_preview: { url: words } };
    if (sign === ">") return [{ ...common, type: "mention", mention, plain_text: words, href: words }];
    const contents = words.match(/.{1,2000}/gsu) ?? [];
    return contents.map((content) => ({ ...common, type: "text", text: { content }, plain_text: content }));
  });
}

function pieceText({ text, mention, annotations }: Json): string {
  if (text) return annotations?.bold ? `{{*${text.content}}}` : text.content;
  const user = Object.values(PEOPLE).find(({ id }) => id === mention.user?.id);
  return user ? `{{@${user.name}}}` : invalid("mention.user should be defined");
}

function dateEdit(value: Json): Edit {
  if (!value?.end) return { start: null, due: value?.start ?? null };
  if (Date.parse(value.end) < Date.parse(value.start)) invalid("A date's start must not be after its end.");
  return { start: value.start, due: value.end };
}

function invalid(message: string): never {
  throw error(400, "validation_error", message);
}

function notFound(): never {
  throw error(404, "object_not_found", "Could not find it. Make sure that it is shared with your integration.");
}

function plainText(pieces: Json[]): string {
  if (pieces.length > 100) invalid("rich_text.length should be ≤ 100");
  const contents: string[] = pieces.map(pieceText);
  if (contents.some(({ length }) => length > 2000)) invalid("text.content.length should be ≤ 2000");
  // Half a character does not survive storage.
  return contents.map((content) => Buffer.from(content).toString()).join("");
}

function list<Item>(items: Item[], { page_size = 100, start_cursor }: Json, shape = (item: Item): unknown => item) {
  if (page_size > 100) invalid("page_size should be ≤ 100");
  const end = Number(start_cursor ?? 0) + Number(page_size);
  const has_more = end < items.length;
  return {
    object: "list",
    results: items.slice(end - page_size, end).map(shape),
    has_more,
    next_cursor: has_more ? String(end) : null,
  };
}

function matches(card: Card, filter: Json): boolean {
  if (!filter) return true;
  if (filter.and) return filter.and.every((one: Json) => matches(card, one));
  if (filter.property) return card.mark === filter.rich_text.equals;
  const time = filter.timestamp === "created_time" ? card.createdAt : card.updatedAt;
  return minute(time) >= Date.parse(filter[filter.timestamp].on_or_after);
}

interface Property {
  id: string;
  type: string;
  field?: keyof Edit;
  config?: object;
}

const ADDED: Record<string, keyof Edit> = {
  "Current Status": "step",
  "Pull Request": "pullRequest",
  "OpenMates Task": "mark",
};

export class FakeNotion extends Tracker {
  readonly service = "notion";
  /** The most that one query gives. */
  mostResults = 10_000;
  /** A free workspace that has used up its blocks. */
  isFull = false;
  /** Capabilities that the connection was not given. */
  lacks: ("read users" | "insert comments")[] = [];
  /** Whom the token's edits are credited to. */
  writer = PEOPLE.bridge;
  readonly properties: Record<string, Property> = {
    Name: { id: "title", type: "title", field: "title" },
    ID: { id: "n%3Au", type: "unique_id" },
    Status: { id: "s%3Ft", type: "status", field: "status", config: { options: OPTIONS, groups: GROUPS } },
    Priority: {
      id: "prio",
      type: "select",
      field: "priority",
      config: { options: [{ name: "High" }, { name: "Low" }] },
    },
    "Due date": { id: "due", type: "date", field: "due" },
    Tags: { id: "tags", type: "multi_select", field: "labels" },
  };

  /** Keeps descriptions in a property, and not in the page's body. */
  withDescriptionProperty(): this {
    this.properties.Description = { id: "desc", type: "rich_text", field: "description" };
    return this;
  }

  rateLimited(seconds: number): Reply {
    return {
      ...error(429, "rate_limited", "You have been rate limited."),
      headers: { "retry-after": String(seconds) },
    };
  }

  refusal(message: string): Reply {
    return error(400, "validation_error", message);
  }

  protected isWrite({ method, url }: Pick<Call, "method" | "url">): boolean {
    return method !== "GET" && !/(query|search)$/.test(url.pathname);
  }

  protected async answer({ method, url, headers, body }: Call): Promise<Reply> {
    if (headers.authorization !== `Bearer ${this.token}`) return error(401, "unauthorized", "API token is invalid.");
    if (!headers["notion-version"]) return error(400, "missing_version", "Notion-Version header failed validation.");
    // Later versions have another Markdown, and other lists.
    if (!["2025-09-03", "2026-03-11"].includes(String(headers["notion-version"])))
      return error(400, "validation_error", "This server does not speak that version.");
    const [, , kind, id = "", rest] = url.pathname.split("/");
    const route = this.#routes[[method, kind, id && ":id", rest].filter(Boolean).join(" ")];
    if (!route) return error(400, "invalid_request_url", "Invalid request URL.");
    try {
      return { status: 200, body: route(id, { ...Object.fromEntries(url.searchParams), ...body }) };
    } catch (thrown) {
      if (thrown instanceof Error) throw thrown;
      return thrown as Reply;
    }
  }

  #require(capability: FakeNotion["lacks"][number]): void {
    if (this.lacks.includes(capability))
      throw error(403, "restricted_resource", "Insufficient permissions for this endpoint.");
  }

  #requireBlocks(): void {
    const message = "This workspace has used all of its free blocks.";
    if (this.isFull) throw error(403, "restricted_resource", message, { block_limit: "block_creation" });
  }

  #user = ({ id, name, email }: Person) => ({ object: "user", id, name, type: "person", person: { email } });

  #card(id: string): Card {
    return (this.shared && this.cards.get(id)) || notFound();
  }

  #editable(id: string): Card {
    return this.#card(id).archivedAt ? invalid("Can't edit block that is archived.") : this.#card(id);
  }

  #source = (id: string) => {
    const [key] = Object.entries(this.sources).find(([, own]) => this.shared && own === id) ?? notFound();
    const properties = Object.entries(this.properties).map(([name, { id, type, config = {} }]) => [
      name,
      { id, name, type, [type]: config },
    ]);
    const parent = { type: "database_id", database_id: `${id.slice(0, -4)}dbdb` };
    return { object: "data_source", id, parent, title: richText(key), properties: Object.fromEntries(properties) };
  };

  #value(card: Card, { type, field }: Property): unknown {
    const value: Json = field && card[field];
    if (type === "unique_id") return { prefix: card.source === this.sources.ENG ? "ENG" : "OPS", number: card.number };
    if (type === "status") return OPTIONS.find(({ name }) => name === value);
    if (type === "select") return value ? { id: value, name: value } : null;
    if (type === "multi_select") return value.map((name: string) => ({ name }));
    if (type === "date") return value && { start: card.start ?? value, end: card.start && value, time_zone: null };
    return type === "url" ? value || null : richText(value);
  }

  #page = (card: Card) => ({
    object: "page",
    id: card.id,
    url: `${this.url}/${card.id}`,
    parent: { type: "data_source_id", data_source_id: card.source },
    created_time: iso(card.createdAt),
    last_edited_time: iso(card.updatedAt),
    created_by: { object: "user", id: card.creator.id },
    last_edited_by: { object: "user", id: (card.history.at(-1)?.by ?? card.creator).id },
    in_trash: card.archivedAt !== null,
    is_archived: false,
    properties: Object.fromEntries(
      Object.entries(this.properties).map(([name, own]) => [
        name,
        { id: own.id, type: own.type, [own.type]: this.#value(card, own) },
      ]),
    ),
  });

  #editOf(values: Record<string, Json>): Edit {
    const edit: Json = {};
    for (const [key, given] of Object.entries(values)) {
      const property = this.properties[key] ?? Object.values(this.properties).find(({ id }) => id === key);
      const { type, field = "" } = property ?? invalid(`${key} is not a property that exists.`);
      const value = type in given ? given[type] : invalid(`${key} is expected to be ${type}.`);
      if (type === "status")
        edit[field] = (OPTIONS.find(({ id }) => id === value.id) ?? invalid("No such status.")).name;
      else if (type === "select") edit[field] = value?.name ?? "";
      else if (type === "date") Object.assign(edit, dateEdit(value));
      else edit[field] = type === "url" ? value : plainText(value) || (field === "step" ? null : "");
    }
    return edit;
  }

  #markdown = ({ id, description }: Card) => ({
    object: "page_markdown",
    id,
    markdown: description.replaceAll(".png)", `.png?X-Amz-Signature=${randomUUID()})`),
    truncated: false,
    unknown_block_ids: [],
  });

  #routes: Record<string, (id: string, given: Json) => unknown> = {
    "POST search": (_, paging) => list(this.shared ? Object.values(this.sources) : [], paging, this.#source),
    "GET users": (_, paging) => {
      this.#require("read users");
      return list([PEOPLE.planner, PEOPLE.bridge], paging, this.#user);
    },
    "GET users :id": (id) => {
      this.#require("read users");
      return this.#user(Object.values(PEOPLE).find((person) => person.id === id) ?? notFound());
    },
    "GET data_sources :id": (id) => this.#source(id),
    "PATCH data_sources :id": (id, { properties }) => {
      for (const [name, config] of Object.entries<object>(properties))
        this.properties[name] ??= { id: randomUUID(), type: Object.keys(config)[0] as string, field: ADDED[name] };
      return this.#source(id);
    },
    "POST data_sources :id query": (id, { filter, ...paging }) => {
      this.#source(id);
      const found = [...this.cards.values()].filter(
        (card) => card.source === id && !card.archivedAt && matches(card, filter),
      );
      const page = list(found.slice(0, this.mostResults), paging, this.#page);
      const isCut = !page.has_more && found.length > this.mostResults;
      return isCut
        ? { ...page, request_status: { type: "incomplete", incomplete_reason: "query_result_limit_reached" } }
        : page;
    },
    "POST pages": (_, { parent, properties }) => {
      this.#requireBlocks();
      const given = { source: parent.data_source_id, status: "Todo", ...this.#editOf(properties) };
      return this.#page(this.add(given, this.writer));
    },
    "GET pages :id": (id) => this.#page(this.#card(id)),
    "PATCH pages :id": (id, { properties }) => {
      this.edit(this.#editable(id), this.#editOf(properties), this.writer);
      return this.#page(this.#card(id));
    },
    "GET pages :id markdown": (id) => this.#markdown(this.#card(id)),
    "PATCH pages :id markdown": (id, { replace_content }) => {
      this.#requireBlocks();
      const children = this.#card(id).description.match(/^<(page|database) url="[^"]*"/gm) ?? [];
      if (children.some((child) => !replace_content.new_str.includes(child)))
        invalid("This operation would delete child pages or databases.");
      this.edit(this.#editable(id), { description: reformat(replace_content.new_str) }, this.writer);
      return this.#markdown(this.#card(id));
    },
    "GET comments": (_, { block_id, ...paging }) =>
      list(
        this.#card(block_id).comments.filter(({ resolved }) => !resolved),
        paging,
        ({ id, text, by, at }) => ({
          object: "comment",
          id,
          created_time: iso(at),
          created_by: { object: "user", id: by.id },
          rich_text: richText(text),
          display_name: { type: "user", resolved_name: by.name },
        }),
      ),
    "POST comments": (_, { parent, rich_text }) => {
      this.#require("insert comments");
      this.say(this.#editable(parent.page_id), plainText(rich_text), PEOPLE.bridge);
      return { object: "comment", id: randomUUID() };
    },
  };
}
