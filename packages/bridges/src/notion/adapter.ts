import { isFullDataSource, isFullPage, type PageObjectResponse } from "@notionhq/client";
import { fail, shorten } from "@openmates/sdk";
import { changedMeanwhile, isFault, ServiceFault } from "../tracker/requests.ts";
import type { Adapter, FullTicket, Person, Source, Step, Ticket, TicketChange } from "../tracker/service.ts";
import { type Filter, NotionApi } from "./api.ts";
import { asBody, bodyOf, irreplaceableIn, type PageBody } from "./body.ts";
import { chooseDatabase, describeSource, OWN_PROPERTIES } from "./layout.ts";
import { commentOf, type Properties, propertiesFor, ticketOf } from "./pages.ts";
import { findPeople } from "./people.ts";
import { richText } from "./rich-text.ts";

const MINUTE_MS = 60_000;
const MOST_STEP_CHARACTERS = 200;

export class NotionAdapter extends NotionApi implements Adapter {
  readonly batch = 20;
  readonly missesComments = true;
  readonly hidesResolved = true;
  readonly sweep = { seconds: 60, tickets: 5 };

  async find(typed: string | undefined, layout: Record<string, string>): Promise<Source> {
    const filter = { property: "object", value: "data_source" } as const;
    const found = await this.all((client, paging) => client.search({ filter, ...paging }));
    return describeSource(chooseDatabase(found.filter(isFullDataSource), typed), layout);
  }

  async prepare({ id }: Source): Promise<void> {
    const { step, pullRequest, mark } = OWN_PROPERTIES;
    const properties = {
      [step.name]: { rich_text: {} },
      [pullRequest.name]: { url: {} },
      [mark.name]: { rich_text: {} },
    };
    await this.call((client) => client.dataSources.update({ data_source_id: id, properties }));
  }

  people(typed: string): Promise<Person[]> {
    return findPeople(this, typed, async () => [
      ...new Set((await this.#query([])).tickets.flatMap(({ editors = [] }) => editors)),
    ]);
  }

  changes(since: number | undefined): Promise<{ tickets: Ticket[]; asOf: number }> {
    if (since === undefined) return this.#query([]);
    // Times of change are rounded down to the minute.
    const on_or_after = new Date(since - (since % MINUTE_MS)).toISOString();
    return this.#query([{ timestamp: "last_edited_time", last_edited_time: { on_or_after } }]);
  }

  async tickets(ids: string[]): Promise<Ticket[]> {
    const tickets: Ticket[] = [];
    for (const page_id of ids) {
      try {
        const page = await this.call((client) => client.pages.retrieve({ page_id }));
        const isOurs =
          isFullPage(page) &&
          page.parent.type === "data_source_id" &&
          page.parent.data_source_id === this.access.source;
        if (isOurs) tickets.push(ticketOf(page, this.access.layout));
      } catch (error) {
        if (!isFault(error, "missing")) throw error;
        // Lost access to the whole database must not look like deleted pages.
        await this.#inSource(
          this.call((client) => client.dataSources.retrieve({ data_source_id: this.access.source })),
        );
      }
    }
    return tickets;
  }

  async marked(mark: string): Promise<Ticket | undefined> {
    return (await this.#query([{ property: OWN_PROPERTIES.mark.name, rich_text: { equals: mark } }])).tickets[0];
  }

  async complete(tickets: Ticket[]): Promise<FullTicket[]> {
    const full: FullTicket[] = [];
    for (const ticket of tickets) {
      const fields =
        this.access.layout.description === "none"
          ? { ...ticket.fields, description: bodyOf(await this.#body(ticket)) }
          : ticket.fields;
      const found = await this.all((client, paging) => client.comments.list({ block_id: ticket.id, ...paging }));
      const editors = ticket.editors ?? [null];
      full.push({ ...ticket, fields, comments: found.map(commentOf), writers: editors, movers: editors.slice(-1) });
    }
    return full;
  }

  async create(mark: string, title: string): Promise<Ticket> {
    const properties = { title: { title: richText(title) }, [OWN_PROPERTIES.mark.name]: { rich_text: richText(mark) } };
    const parent = { data_source_id: this.access.source };
    const page = await this.call((client) => client.pages.create({ parent, properties }), false);
    return ticketOf(page as PageObjectResponse, this.access.layout);
  }

  async update(ticket: Ticket, change: TicketChange): Promise<Ticket> {
    const properties = propertiesFor(ticket, change, this.access.layout);
    const changed = Object.keys(properties).length > 0 ? await this.#set(ticket, properties) : ticket;
    if (change.description === undefined || this.access.layout.description !== "none") return changed;
    const before = await this.#body(ticket);
    if (bodyOf(before) !== ticket.fields.description) throw changedMeanwhile();
    const lost = irreplaceableIn(before);
    if (lost)
      throw new ServiceFault(
        "refused",
        `Its page holds ${lost}, which a new description would destroy. Edit it in Notion.`,
      );
    const replace_content = { new_str: asBody(change.description) };
    const after = await this.call((client) =>
      client.pages.updateMarkdown({ page_id: ticket.id, type: "replace_content", replace_content }),
    );
    return { ...changed, fields: { ...changed.fields, description: bodyOf(after as PageBody) } };
  }

  stepText({ phase, detail }: Step): string {
    return shorten(detail ? `${phase}: ${detail}` : phase, MOST_STEP_CHARACTERS);
  }

  async showStep(ticket: Ticket, text: string | null): Promise<void> {
    await this.#set(ticket, { [OWN_PROPERTIES.step.name]: { rich_text: richText(text ?? "") } });
  }

  async linkPullRequest(ticket: Ticket, url: string): Promise<void> {
    await this.#set(ticket, { [OWN_PROPERTIES.pullRequest.name]: { url } });
  }

  async comment(ticket: Ticket, _id: string, text: string): Promise<void> {
    await this.call(
      (client) => client.comments.create({ parent: { page_id: ticket.id }, rich_text: richText(text) }),
      false,
    );
  }

  #body({ id }: Ticket): Promise<PageBody> {
    return this.call((client) => client.pages.retrieveMarkdown({ page_id: id }));
  }

  async #set({ id }: Ticket, properties: Properties): Promise<Ticket> {
    const page = await this.call((client) => client.pages.update({ page_id: id, properties }));
    return ticketOf(page as PageObjectResponse, this.access.layout);
  }

  #inSource<T>(request: Promise<T>): Promise<T> {
    return request.catch((error) => {
      if (!isFault(error, "missing")) throw error;
      throw new ServiceFault("denied", "Notion no longer finds the database. Share it with the connection again.");
    });
  }

  /** One query gives at most 10,000 pages, so another goes on from the last one's time of creation. */
  async #query(filters: Filter): Promise<{ tickets: Ticket[]; asOf: number }> {
    const tickets = new Map<string, Ticket>();
    const sorts = [{ timestamp: "created_time", direction: "ascending" } as const];
    let asOf = 0;
    for (let from: string | undefined; ; ) {
      const and: Filter = from
        ? [...filters, { timestamp: "created_time", created_time: { on_or_after: from } }]
        : filters;
      const query = { data_source_id: this.access.source, sorts, filter: and.length > 0 ? { and } : undefined };
      let isCut = false;
      const listing = this.all(async (client, paging) => {
        const list = await client.dataSources.query({ ...query, ...paging });
        asOf ||= this.now();
        isCut = list.request_status?.type === "incomplete";
        return list;
      });
      const pages = (await this.#inSource(listing)).filter(isFullPage);
      for (const page of pages) tickets.set(page.id, ticketOf(page, this.access.layout));
      const last = pages.at(-1)?.created_time;
      if (!isCut) return { tickets: [...tickets.values()], asOf };
      if (last === from) fail("LIMIT_EXCEEDED", "More pages were made in one minute than Notion can list.");
      from = last;
    }
  }
}
