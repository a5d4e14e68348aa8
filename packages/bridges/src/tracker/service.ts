// What the sync needs of a service. Times are milliseconds since 1970, by the service's clock.
import type { Card, Status } from "@openmates/sdk";

export const SERVICE_NAMES = { linear: "Linear", notion: "Notion" } as const;
/** A service that a bridge can connect to. */
export type ServiceName = keyof typeof SERVICE_NAMES;

/** What is needed to call a service. */
export interface ServiceAccess {
  service: ServiceName;
  token: string;
  /** Replaces the service's own address. */
  apiUrl?: string;
  /** Requests a second, in place of the service's documented limit. */
  rate?: number;
  /** The team's or data source's id. Empty until it has been found. */
  source: string;
  layout: Record<string, string>;
}

/** Where a bridge listens for webhooks, and the secret that signs them. */
export type Webhook = { port: number; host: string; secret: string };

/** The fields that follow both ways. */
export interface Fields {
  title: string;
  description: string;
  priority: number;
  /** `YYYY-MM-DD`, or Unix seconds. */
  due: string | number | null;
}
export type Field = keyof Fields;

/** One of the service's own statuses. */
export interface Column {
  id: string;
  name: string;
  /** What it stands for as far as the service says. */
  kind: Status;
}

/** A Linear issue or a Notion page. Users, and the stored records, call it a card. */
export interface Ticket {
  id: string;
  /** Such as `ENG-123`. */
  identifier: string;
  url: string;
  /** The id of the task that it was made for, if it was published. Anything else if not. */
  mark: string | null;
  createdAt: number;
  updatedAt: number;
  column: Column | null;
  fields: Partial<Fields>;
  labels: string[];
  step: string | null;
  archived: boolean;
  /** Its creator and its last editor, if the service names only those. */
  editors?: string[];
  /** Its properties as the service gave them, if a write must keep parts of them. */
  properties?: unknown;
}

export interface TicketComment {
  id: string;
  text: string;
  author: { id: string | null; name: string | null };
  createdAt: number;
}

/** A ticket with what takes further requests. */
export interface FullTicket extends Ticket {
  /** Oldest first. */
  comments: TicketComment[];
  /** Who wrote its text, and who put it in its column. Null stands for someone unknown. */
  writers: (string | null)[];
  movers: (string | null)[];
  /** The latest change to each that `writers` or `movers` accounts for, if the service's history can lack one. */
  accounted?: Record<"title" | "description" | "labels" | "column", number>;
}

export interface TicketChange extends Partial<Fields> {
  column?: string;
}

export const PHASES = ["Needs approval", "Working", "Waiting on you", "Interrupted", "Failed"] as const;

/** What an agent is doing: one of a few phases, and perhaps more in its own words. */
export interface Step {
  phase: (typeof PHASES)[number];
  detail?: string;
}

export interface Person {
  id: string;
  name: string;
  email?: string;
}

export const isCalled = ({ id, name, email }: Person, typed: string): boolean =>
  [id, name, email].some((text) => text?.toLowerCase() === typed.toLowerCase());

/** A team or a database. */
export interface Source {
  id: string;
  name: string;
  /** Suggests the bridge's name. */
  key: string;
  columns: Column[];
  fields: Field[];
  /** The service's own settings, such as which property holds what. */
  layout: Record<string, string>;
  /** What the user should know before agreeing. */
  notes: string[];
}

export interface Adapter {
  /** How many tickets are read and written together. */
  batch: number;
  /** True if `changes` misses new comments, so that tickets under way must be asked for theirs. */
  missesComments: boolean;
  /** True if a comment is no longer listed once someone resolves it. */
  hidesResolved: boolean;
  /** How often, and how many, open tickets are looked up to find those that went without a trace. */
  sweep: { seconds: number; tickets: number };
  /** The service's time at its latest answer. */
  now(): number;

  /** Checks the token, and finds the team or database that the user means. It changes nothing. */
  find(typed: string | undefined, layout: Record<string, string>): Promise<Source>;
  /** Gives the source what the bridge will write to. */
  prepare?(source: Source): Promise<void>;
  /** Those with this name, email address or id. */
  people(typed: string): Promise<Person[]>;

  /** At least the tickets that changed from `since` on, or all of them, and the time at which the listing began. */
  changes(since: number | undefined): Promise<{ tickets: Ticket[]; asOf: number }>;
  /** Leaves out those that were deleted or are not in this source. */
  tickets(ids: string[]): Promise<Ticket[]>;
  marked(mark: string): Promise<Ticket | undefined>;
  complete(tickets: Ticket[]): Promise<FullTicket[]>;

  create(mark: string, title: string): Promise<Ticket>;
  /** Answers with the changed fields as the service now holds them. `ticket` must just have been read. */
  update(ticket: Ticket, change: TicketChange): Promise<Ticket>;
  /** How `ticket.step` reads once `step` is shown. */
  stepText(step: Step): string;
  showStep(ticket: Ticket, text: string | null): Promise<void>;
  linkPullRequest(ticket: Ticket, url: string): Promise<void>;
  /** @param id - A UUID that is the same on every try. */
  comment(ticket: Ticket, id: string, text: string): Promise<void>;
}

/** A ticket's identifier as an alias. One that this board's own numbers answer to gets the service's name instead. */
export function ticketName(service: ServiceName, identifier: string): string {
  return identifier.replace(/^(task-)?(?=\d+$)/i, `${service.toUpperCase()}-`);
}

/** The fields by which an identifier works as a task's id and names its branch. */
export function naming(identifier: string, aliases: string[] = []): Pick<Card, "aliases" | "branch"> {
  return { aliases: [...new Set([identifier, ...aliases])], branch: identifier };
}
