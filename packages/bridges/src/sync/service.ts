// What the sync needs of a service. Times are milliseconds since 1970, by the service's clock.
import type { Status } from "@openmates/sdk";

export const SERVICE_NAMES = { linear: "Linear", notion: "Notion" } as const;
export type ServiceName = keyof typeof SERVICE_NAMES;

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

export interface Card {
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
}

export interface CardComment {
  id: string;
  text: string;
  author: { id: string | null; name: string | null };
  createdAt: number;
}

/** A card with what takes further requests. */
export interface FullCard extends Card {
  /** Oldest first. */
  comments: CardComment[];
  /** Who wrote its text, and who put it in its column. Null stands for someone unknown. */
  writers: (string | null)[];
  movers: (string | null)[];
  /** The latest edit that `writers` accounts for, if the service can be slow to name an editor. */
  accountedAt?: number;
}

export interface CardChange extends Partial<Fields> {
  column?: string;
}

/** What an agent is doing: one of a few phases, and perhaps more in its own words. */
export interface Step {
  phase: string;
  detail?: string;
}

export interface Person {
  id: string;
  name: string;
  email?: string;
}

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
  /** How many cards are read and written together. */
  batch: number;
  /** True if `changes` misses new comments, so that cards in hand must be asked for theirs. */
  missesComments: boolean;
  /** How often, and how many, open cards are looked up to find those that went without a trace. */
  sweep: { seconds: number; cards: number };
  /** The service's time at its latest answer. */
  now(): number;

  /** Checks the token, and finds the team or database that the user means. It changes nothing. */
  find(typed: string | undefined, layout: Record<string, string>): Promise<Source>;
  /** Gives the source what the bridge will write to. */
  prepare?(source: Source): Promise<void>;
  people(): Promise<Person[]>;

  /** At least the cards that changed from `since` on, or all of them, and the time at which the listing began. */
  changes(since: number | undefined): Promise<{ cards: Card[]; asOf: number }>;
  /** Leaves out those that were deleted or are not in this source. */
  cards(ids: string[]): Promise<Card[]>;
  marked(mark: string): Promise<Card | undefined>;
  complete(cards: Card[]): Promise<FullCard[]>;

  create(mark: string, title: string): Promise<Card>;
  /** Answers with the changed fields as the service now holds them. */
  update(card: Card, change: CardChange): Promise<Card>;
  /** How `card.step` reads once `step` is shown. */
  stepText(step: Step): string;
  showStep(card: Card, text: string | null): Promise<void>;
  linkPullRequest(card: Card, url: string): Promise<void>;
  /** @param id - A UUID that is the same on every try. */
  comment(card: Card, id: string, text: string): Promise<void>;
}
