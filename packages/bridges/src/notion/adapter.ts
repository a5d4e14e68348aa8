import {
  type Client,
  type DataSourceObjectResponse,
  extractDatabaseId,
  isFullDataSource,
  isFullPage,
  type PageObjectResponse,
  type QueryDataSourceParameters,
} from "@notionhq/client";
import { fail, shorten } from "@openmates/sdk";
import { isFault, ServiceFault } from "../sync/requests.ts";
import type { Adapter, Card, CardChange, FullCard, Person, Source, Step } from "../sync/service.ts";
import type { Connection } from "../sync/settings.ts";
import { NotionApi } from "./api.ts";
import { describeSource, OWN_PROPERTIES, titleOf } from "./layout.ts";
import { cardOf, type Properties, propertiesFor, richText, textOf } from "./pages.ts";

const MINUTE_MS = 60_000;
const MOST_STEP_CHARACTERS = 200;
/** The address of a file in a page is signed anew at each reading. */
const FILE_SIGNATURE = /\?X-Amz-[^\s)">]*/g;

type PageMarkdownResponse = Awaited<ReturnType<Client["pages"]["retrieveMarkdown"]>>;
type Filter = Extract<NonNullable<QueryDataSourceParameters["filter"]>, { and: unknown }>["and"];

const bodyOf = ({ markdown }: PageMarkdownResponse): string => markdown.replace(FILE_SIGNATURE, "");

export class NotionAdapter implements Adapter {
  readonly batch = 20;
  readonly missesComments = true;
  readonly sweep = { seconds: 60, cards: 5 };
  readonly #api: NotionApi;
  readonly #source: string;
  readonly #layout: Record<string, string>;
  /** Notion names only a page's creator and its last editor. */
  readonly #editors = new WeakMap<Card, string[]>();

  constructor(connection: Connection, signal?: AbortSignal) {
    this.#api = new NotionApi(connection, signal);
    this.#source = connection.source;
    this.#layout = connection.layout;
  }

  now(): number {
    return this.#api.requests.answeredAt;
  }

  async find(typed: string | undefined, layout: Record<string, string>): Promise<Source> {
    const filter = { property: "object", value: "data_source" } as const;
    const databases = (await this.#api.all((client, paging) => client.search({ filter, ...paging }))).filter(
      isFullDataSource,
    );
    const id = typed && extractDatabaseId(typed);
    const isMeant = (database: DataSourceObjectResponse): boolean =>
      id
        ? [database.id, database.parent.database_id].includes(id)
        : !typed || titleOf(database).toLowerCase() === typed.trim().toLowerCase();
    const [database, other] = databases.filter(isMeant);
    if (database && !other) return describeSource(database, layout);
    const known = databases.map((one) => `${titleOf(one)} (${one.id})`).join(", ") || "none";
    const hint = "Share it with the connection in Notion, under ••• and Connections.";
    return fail(
      other ? "USAGE" : "NOT_FOUND",
      `Name one database. ${other ? "" : `${hint} `}This token reaches: ${known}.`,
    );
  }

  async prepare({ id }: Source): Promise<void> {
    const { step, pullRequest, mark } = OWN_PROPERTIES;
    const properties = {
      [step.name]: { rich_text: {} },
      [pullRequest.name]: { url: {} },
      [mark.name]: { rich_text: {} },
    };
    await this.#api.call((client) => client.dataSources.update({ data_source_id: id, properties }));
  }

  async people(): Promise<Person[]> {
    const users = await this.#api.all((client, paging) => client.users.list(paging));
    return users.map((user) => ({
      id: user.id,
      name: user.name ?? "",
      email: user.type === "person" ? user.person.email : undefined,
    }));
  }

  changes(since: number | undefined): Promise<{ cards: Card[]; asOf: number }> {
    if (since === undefined) return this.#query([]);
    // Times of change are rounded down to the minute.
    const on_or_after = new Date(since - (since % MINUTE_MS)).toISOString();
    return this.#query([{ timestamp: "last_edited_time", last_edited_time: { on_or_after } }]);
  }

  async cards(ids: string[]): Promise<Card[]> {
    const cards: Card[] = [];
    for (const page_id of ids) {
      try {
        const page = await this.#api.call((client) => client.pages.retrieve({ page_id }));
        const isOurs =
          isFullPage(page) && page.parent.type === "data_source_id" && page.parent.data_source_id === this.#source;
        if (isOurs) cards.push(this.#cardOf(page));
      } catch (error) {
        if (!isFault(error, "missing")) throw error;
        // Lost access to the whole database must not look like deleted pages.
        await this.#inSource(this.#api.call((client) => client.dataSources.retrieve({ data_source_id: this.#source })));
      }
    }
    return cards;
  }

  async marked(mark: string): Promise<Card | undefined> {
    return (await this.#query([{ property: OWN_PROPERTIES.mark.name, rich_text: { equals: mark } }])).cards[0];
  }

  async complete(cards: Card[]): Promise<FullCard[]> {
    const full: FullCard[] = [];
    for (const card of cards) {
      const fields =
        this.#layout.description === "none"
          ? { ...card.fields, description: bodyOf(await this.#body(card)) }
          : card.fields;
      const found = await this.#api.all((client, paging) => client.comments.list({ block_id: card.id, ...paging }));
      const comments = found.map(({ id, rich_text, created_by, created_time, display_name }) => ({
        id,
        text: textOf(rich_text),
        author: { id: created_by.id, name: display_name.resolved_name },
        createdAt: Date.parse(created_time),
      }));
      const editors = this.#editors.get(card) ?? [null];
      full.push({ ...card, fields, comments, writers: editors, movers: editors.slice(-1) });
    }
    return full;
  }

  async create(mark: string, title: string): Promise<Card> {
    const properties = { title: { title: richText(title) }, [OWN_PROPERTIES.mark.name]: { rich_text: richText(mark) } };
    const parent = { data_source_id: this.#source };
    return this.#cardOf(
      (await this.#api.call((client) => client.pages.create({ parent, properties }), false)) as PageObjectResponse,
    );
  }

  async update(card: Card, change: CardChange): Promise<Card> {
    const properties = propertiesFor(change, this.#layout);
    const changed = Object.keys(properties).length > 0 ? await this.#set(card, properties) : card;
    if (change.description === undefined || this.#layout.description !== "none") return changed;
    const before = await this.#body(card);
    if (before.truncated || before.unknown_block_ids.length > 0 || bodyOf(before) !== before.markdown) {
      throw new ServiceFault(
        "refused",
        "Its page holds files or blocks that a new description would destroy. Edit it in Notion.",
      );
    }
    const replace_content = { new_str: change.description };
    const after = await this.#api.call((client) =>
      client.pages.updateMarkdown({ page_id: card.id, type: "replace_content", replace_content }),
    );
    return { ...changed, fields: { ...changed.fields, description: bodyOf(after as PageMarkdownResponse) } };
  }

  stepText({ phase, detail }: Step): string {
    return shorten(detail ? `${phase}: ${detail}` : phase, MOST_STEP_CHARACTERS);
  }

  async showStep(card: Card, text: string | null): Promise<void> {
    await this.#set(card, { [OWN_PROPERTIES.step.name]: { rich_text: richText(text ?? "") } });
  }

  async linkPullRequest(card: Card, url: string): Promise<void> {
    await this.#set(card, { [OWN_PROPERTIES.pullRequest.name]: { url } });
  }

  async comment(card: Card, _id: string, text: string): Promise<void> {
    await this.#api.call(
      (client) => client.comments.create({ parent: { page_id: card.id }, rich_text: richText(text) }),
      false,
    );
  }

  #cardOf(page: PageObjectResponse): Card {
    const card = cardOf(page, this.#layout);
    this.#editors.set(card, [page.created_by.id, page.last_edited_by.id]);
    return card;
  }

  #body({ id }: Card): Promise<PageMarkdownResponse> {
    return this.#api.call((client) => client.pages.retrieveMarkdown({ page_id: id }));
  }

  async #set({ id }: Card, properties: Properties): Promise<Card> {
    return this.#cardOf(
      (await this.#api.call((client) => client.pages.update({ page_id: id, properties }))) as PageObjectResponse,
    );
  }

  #inSource<T>(request: Promise<T>): Promise<T> {
    return request.catch((error) => {
      if (!isFault(error, "missing")) throw error;
      throw new ServiceFault("denied", "Notion no longer finds the database. Share it with the connection again.");
    });
  }

  /** One query gives at most 10,000 pages, so another goes on from the last one's time of creation. */
  async #query(filters: Filter): Promise<{ cards: Card[]; asOf: number }> {
    const cards = new Map<string, Card>();
    const sorts = [{ timestamp: "created_time", direction: "ascending" } as const];
    let asOf = 0;
    for (let from: string | undefined; ; ) {
      const and: Filter = from
        ? [...filters, { timestamp: "created_time", created_time: { on_or_after: from } }]
        : filters;
      const query = { data_source_id: this.#source, sorts, filter: and.length > 0 ? { and } : undefined };
      let isCut = false;
      const listing = this.#api.all(async (client, paging) => {
        const list = await client.dataSources.query({ ...query, ...paging });
        asOf ||= this.now();
        isCut = list.request_status?.type === "incomplete";
        return list;
      });
      const pages = (await this.#inSource(listing)).filter(isFullPage);
      for (const page of pages) cards.set(page.id, this.#cardOf(page));
      const last = pages.at(-1)?.created_time;
      if (!isCut) return { cards: [...cards.values()], asOf };
      if (last === from) fail("LIMIT_EXCEEDED", "More pages were made in one minute than Notion can list.");
      from = last;
    }
  }
}
