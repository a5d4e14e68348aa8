// What the loopback Linear and Notion share: the cards, what people do to them, a clock, and faults on demand.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

// biome-ignore lint/suspicious/noExplicitAny: requests are whatever the client sent
export type Json = any;

const person = (name: string) => ({ id: randomUUID(), name, email: `${name.toLowerCase()}@example.com` });
export const PEOPLE = { planner: person("Planner"), guest: person("Guest"), bridge: person("Bridge") };
/** With `botActor`, an integration acts in that person's name. */
export type Person = typeof PEOPLE.planner & { botActor?: { name: string } };

export interface Edit {
  title?: string;
  description?: string;
  status?: string;
  priority?: string;
  due?: string | null;
  /** Makes a Notion date a range, which ends at `due`. */
  start?: string | null;
  labels?: string[];
  step?: string | null;
  pullRequest?: string;
  mark?: string;
}

export interface Card extends Required<Edit> {
  id: string;
  number: number;
  source: string;
  creator: Person;
  createdAt: number;
  updatedAt: number;
  archivedAt: number | null;
  history: { at: number; by: Person; edit: Edit }[];
  comments: { id: string; text: string; by: Person; at: number; resolved?: boolean }[];
}

export interface Call {
  method: string;
  url: URL;
  headers: IncomingMessage["headers"];
  body: Json;
  raw: string;
  writes: boolean;
  at: number;
}

export interface Reply {
  status: number;
  body: Json;
  headers?: Record<string, string>;
}

export const STATUSES = ["Backlog", "Todo", "In Progress", "In Review", "Done", "Canceled"];

export abstract class Tracker {
  abstract readonly service: "linear" | "notion";
  url = "";
  token = `token-${randomUUID()}`;
  readonly sources = { ENG: randomUUID(), OPS: randomUUID() };
  readonly cards = new Map<string, Card>();
  readonly calls: Call[] = [];
  /** False hides the teams or databases from the token. */
  shared = true;
  /** Answers in the service's place, or holds a request up. `carryOut` lets it take effect first. */
  intercept?: (call: Call, carryOut: () => Promise<Reply>) => Reply | undefined | Promise<Reply | undefined>;
  /** Far from this computer's clock, which a bridge must not rely on. */
  #ahead = -86_400_000;
  readonly #server = createServer(async (request, response) => {
    const raw = await text(request).catch(() => "");
    const { method = "", headers } = request;
    const call = { method, headers, raw, url: new URL(request.url ?? "", this.url), body: JSON.parse(raw || "{}") };
    const logged = { ...call, writes: this.isWrite(call), at: performance.now() };
    this.calls.push(logged);
    const carryOut = () => this.answer(logged);
    const reply = (await this.intercept?.(logged, carryOut)) ?? (await carryOut());
    const date = new Date(this.now()).toUTCString();
    response.writeHead(reply.status, { "content-type": "application/json", date, ...reply.headers });
    response.end(JSON.stringify(reply.body));
  });

  protected abstract isWrite(call: Pick<Call, "method" | "url" | "body">): boolean;
  protected abstract answer(call: Call): Promise<Reply>;
  abstract rateLimited(seconds: number): Reply;
  abstract refusal(message: string): Reply;

  async start(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  now(): number {
    return Date.now() + this.#ahead;
  }

  pass(minutes: number): void {
    this.#ahead += minutes * 60_000;
  }

  get writes(): Call[] {
    return this.calls.filter(({ writes }) => writes);
  }

  add(given: Edit & Partial<Pick<Card, "id" | "source">>, creator = PEOPLE.planner): Card {
    const blank = {
      title: "",
      description: "",
      status: "Todo",
      priority: "",
      due: null,
      start: null,
      labels: [],
      step: null,
    };
    const now = this.now();
    const times = { createdAt: now, updatedAt: now, archivedAt: null };
    const own = { id: randomUUID(), number: ++this.#count, source: this.sources.ENG, pullRequest: "", mark: "" };
    const card: Card = { ...blank, ...times, ...own, creator, history: [], comments: [], ...given };
    this.cards.set(card.id, card);
    return card;
  }

  #count = 0;

  edit(card: Card, edit: Edit, by = PEOPLE.planner): void {
    const at = Math.max(this.now(), card.updatedAt + 1);
    Object.assign(card, edit, { updatedAt: at });
    card.history.push({ at, by, edit });
  }

  /** Neither this nor archiving changes the card's own time. */
  say(card: Card, text: string, by = PEOPLE.planner, id: string = randomUUID()): void {
    card.comments.push({ id, text, by, at: this.now() });
  }

  archive(card: Card): void {
    card.archivedAt = this.now();
  }
}

/** As an editor does that stores a document and writes Markdown anew from it. */
export function reformat(markdown: string): string {
  return markdown
    .replace(/^- /gm, "* ")
    .replace(/__(.+?)__/g, "**$1**")
    .replace(/(?<![[(])https:\/\/\S+/g, "[$&]($&)")
    .trim();
}
