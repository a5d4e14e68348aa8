import {
  type ActivityEntry,
  count,
  type NextStep,
  optional,
  type Reader,
  type Shape,
  type Task,
  type TaskList,
  utf8,
  viewAuthors,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { mark } from "./marking.ts";
import { excerpt, presentActivity, presentMilestone, presentRow, presentWhole } from "./present.ts";

export interface ToolCall {
  /** The values of the result's own fields. */
  paging: { limit?: number; offset?: number; textOffset?: number };
  input: Record<string, unknown>;
  scope: string | undefined;
  /** Calls the tool's operation, with `more` laid over the agent's input. */
  run<Output>(more?: Record<string, unknown>): Promise<Output>;
  wordStep(step: NextStep): Promise<string>;
  present<T>(work: (reader: Reader) => Promise<T>): Promise<T>;
}

/** How an operation's output is cut down for a model's context. */
export interface Result {
  fields?(): Shape;
  make(call: ToolCall): Promise<object>;
}

const PAGE_ITEMS = 20;
const MOST_ITEMS = 100;
const PAGE_BYTES = 16_000;

const limitField = () => count(`Default ${PAGE_ITEMS}`);
const fromNext = () => optional(z.int().check(z.gte(0)), "From a result's next");
const pageSize = ({ paging }: ToolCall): number => Math.min(paging.limit ?? PAGE_ITEMS, MOST_ITEMS);

/** As many of `items` as fit on a page, and at least one. */
async function fill<Item>(items: Item[], present: (item: Item) => Promise<object>): Promise<object[]> {
  const page: object[] = [];
  let bytes = 0;
  for (const item of items) {
    const row = await present(item);
    bytes += utf8(JSON.stringify(row)).length;
    if (bytes > PAGE_BYTES && page.length > 0) break;
    page.push(row);
  }
  return page;
}

export const plain: Result = { make: (call) => call.run() };

export const row: Result = {
  async make(call) {
    const task = await call.run<Task>();
    return call.present((reader) => presentRow(reader, task));
  },
};

export const whole: Result = {
  async make(call) {
    const task = await call.run<Task>();
    return call.present((reader) => presentWhole(reader, task, call.scope, call.paging.textOffset));
  },
};

export const pagedWhole: Result = { ...whole, fields: () => ({ textOffset: fromNext() }) };

export const commented: Result = {
  async make(call) {
    const { entry_id, pending } = await call.run<ActivityEntry>();
    return { comment_id: entry_id, pending: pending || undefined };
  },
};

export const rows: Result = {
  fields: () => ({ limit: limitField(), offset: fromNext() }),
  async make(call) {
    const { offset = 0 } = call.paging;
    const list = await call.run<TaskList & { reasons?: string[]; closed_matches?: number; next?: NextStep }>({
      limit: offset + pageSize(call),
    });
    const tasks = await call.present((reader) => fill(list.tasks.slice(offset), (task) => presentRow(reader, task)));
    const end = offset + tasks.length;
    const total = list.complete ? list.tasks.length : list.total;
    const next = list.complete && end >= list.tasks.length ? undefined : { offset: end };
    const reasons = list.next ? [...(list.reasons ?? []), await call.wordStep(list.next)] : list.reasons;
    return { total, tasks, next, reasons, closed_matches: list.closed_matches || undefined };
  },
};

/** For an operation that returns its whole list under `key`. */
function pagedList<Key extends string, Item>(
  key: Key,
  present: (reader: Reader, item: Item) => Promise<object>,
): Result {
  return {
    fields: () => ({ offset: fromNext() }),
    async make(call) {
      const { offset = 0 } = call.paging;
      const all = (await call.run<Record<Key, Item[]>>())[key];
      const some = all.slice(offset, offset + MOST_ITEMS);
      const page = await call.present((reader) => fill(some, (item) => present(reader, item)));
      const end = offset + page.length;
      return { [key]: page, next: end < all.length ? { offset: end } : undefined };
    },
  };
}

export const milestones: Result = pagedList("milestones", presentMilestone);

/** Its filters are left out, since they hold other people's labels and names. */
export const views: Result = pagedList("views", async (reader, { name }: { name: string }) => ({
  name: await mark(reader, name, await viewAuthors(reader.view, name)),
}));

export const activity: Result = {
  fields: () => ({ limit: limitField(), textOffset: fromNext() }),
  async make(call) {
    const list = (limit: number) => call.run<{ entries: ActivityEntry[]; next_cursor: string | null }>({ limit });
    const { entries, next_cursor } = await list(pageSize(call));
    const parts = entries.map((entry, index) => ({
      entry,
      ...excerpt(entry.message ?? "", index === 0 ? call.paging.textOffset : 0),
    }));
    // A comment that is too long for one page gets pages to itself.
    const long = parts.findIndex(({ next }) => next !== undefined);
    const page = await call.present((reader) =>
      fill(long < 0 ? parts : parts.slice(0, long || 1), ({ entry, text }) => presentActivity(reader, entry, text)),
    );
    if (long === 0) return { entries: page, next: { cursor: call.input.cursor, textOffset: parts[0]?.next } };
    const cursor = page.length < entries.length ? (await list(page.length)).next_cursor : next_cursor;
    return { entries: page, next: cursor === null ? undefined : { cursor } };
  },
};
