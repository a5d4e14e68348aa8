import { rowKey } from "@openmates/protocol";
import {
  BUCKET_LETTERS,
  type Bucket,
  isDue,
  orderPrefix,
  type PackedSummary,
  pack,
  type TaskSummary,
  unpack,
} from "../model/summary.ts";
import { PRIORITIES } from "../model/words.ts";
import { withPrefix } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { bisect } from "../util/bisect.ts";
import type { StoredLog } from "./log.ts";
import { PagedList, type Span } from "./paged-list.ts";
import { descending, displacedPrefix, holderPrefix, type SideEntry } from "./side-list.ts";

/** One task with the edges that point at it, which only an index can know. */
export interface TaskNode {
  /** Null for an id that a card names but no live task has. */
  task: TaskSummary | null;
  dependants: Set<string>;
  /** Subtask → whether it is closed. */
  children: Map<string, boolean>;
}

export type StoredNode = [task: PackedSummary | null, dependants: string[], children: [string, boolean][]];

export interface Selection {
  buckets: Bucket[];
  where?(task: TaskSummary): boolean;
  limit?: number;
  /**
   * Every match has its order key in one of these, or would have if nobody had placed it. Like the next two, this only
   * saves work: `where` decides.
   */
  spans?: Span[];
  /** Every match holds one of these texts. */
  needles?: string[];
  /** Tasks among which are all of a bucket's matches, if they are known without reading it. */
  among?(bucket: Bucket): Promise<TaskSummary[] | undefined>;
}

/** Reading one task by itself costs about as much as reading this many from pages. */
const SINGLE_READ_COST = 15;
const HELD_AT_ONCE = 50;

const under = (prefix: string, spans: Span[]): Span[] => spans.map(([from, to]) => [prefix + from, prefix + to]);

/** List order is that of the keys after the bucket's letter. */
function orderOf(item: PackedSummary): string {
  return item[0].slice(1);
}

/** How many items of a run in list order come at or before `order`. */
function countUpTo(run: PackedSummary[], order: string): number {
  return bisect(run.length, (index) => orderOf(run[index] as PackedSummary) <= order);
}

/** Merges two runs in list order, into the longer one. */
function mergeBuckets(first: PackedSummary[], second: PackedSummary[]): PackedSummary[] {
  const [long, short] = first.length < second.length ? [second, first] : [first, second];
  for (const item of short) long.splice(countUpTo(long, orderOf(item)), 0, item);
  return long;
}

/** Opened cards, sealed again under the local key: by id, and paged in list order. It can always be rebuilt. */
export class TaskIndex {
  readonly list: PagedList<PackedSummary>;
  /** `position id` for each task that was ever reordered. */
  readonly positions: PagedList<[key: string]>;
  readonly side: PagedList<SideEntry>;
  readonly #log: StoredLog;
  readonly #vault: Vault;
  readonly #prefix: string;

  constructor(log: StoredLog, vault: Vault, prefix: string) {
    this.#log = log;
    this.#vault = vault;
    this.#prefix = prefix;
    this.list = new PagedList(log.transaction, vault, `${prefix}cards`);
    this.positions = new PagedList(log.transaction, vault, `${prefix}positions`);
    this.side = new PagedList(log.transaction, vault, `${prefix}side`);
  }

  nodeName(id: string): string {
    return `${this.#prefix}node/${id}`;
  }

  /** Starts the names under which the tasks with this alias are listed. */
  aliasPrefix(alias: string): string {
    return `${this.#prefix}alias/${this.#vault.blind(alias.toLowerCase())}/`;
  }

  /** The ids of the tasks with this alias. */
  async aliased(alias: string): Promise<string[]> {
    const start = this.aliasPrefix(alias);
    return (await this.#log.transaction.range(withPrefix(start))).map(([name]) => name.slice(start.length));
  }

  async nodes(ids: string[]): Promise<TaskNode[]> {
    const names = ids.map((id) => this.nodeName(id));
    return (await this.#log.transaction.getMany(names)).map((sealed, index) => {
      const [task, dependants, children]: StoredNode = sealed
        ? this.#vault.open(names[index] as string, sealed)
        : [null, [], []];
      return { task: task && unpack(task), dependants: new Set(dependants), children: new Map(children) };
    });
  }

  async node(id: string): Promise<TaskNode> {
    return (await this.nodes([id]))[0] as TaskNode;
  }

  /** The live tasks among `ids`. */
  async tasks(ids: Iterable<string>): Promise<TaskSummary[]> {
    return (await this.nodes([...ids])).flatMap(({ task }) => task ?? []);
  }

  /** Whether to scan the list is cheaper than to read so many tasks one by one. */
  async pagesAreCheaper(tasks: number): Promise<boolean> {
    return tasks * SINGLE_READ_COST > (await this.list.size());
  }

  /** The live tasks with these numbers, in any order. */
  async numbered(numbers: number[]): Promise<TaskSummary[]> {
    if (await this.pagesAreCheaper(numbers.length)) {
      const wanted = new Set(numbers);
      const found: TaskSummary[] = [];
      for await (const page of this.list.scan())
        for (const item of page) if (wanted.has(item[2])) found.push(unpack(item));
      return found;
    }
    return this.tasks((await this.#log.rows(numbers.map(rowKey.number))).values() as Iterable<string>);
  }

  async *#pagesOf(bucket: Bucket, { spans, needles, among }: Selection): AsyncGenerator<PackedSummary[]> {
    const letter = BUCKET_LETTERS[bucket];
    const known = (await among?.(bucket))?.map(pack);
    if (known) yield known.filter(([key]) => key.startsWith(letter)).sort(([a], [b]) => (a < b ? -1 : 1));
    else if (spans) yield* this.list.scanSpans(under(letter, await this.#withDisplaced(bucket, spans)), needles);
    else yield* this.list.scan(letter, needles);
  }

  /** Adds a span for each task that its due date would put in `spans`, but that was placed outside them. */
  async #withDisplaced(bucket: Bucket, spans: Span[]): Promise<Span[]> {
    const all = [...spans];
    for await (const page of this.side.scanSpans(under(displacedPrefix(bucket), spans))) {
      for (const [key] of page) {
        const order = key.slice(key.indexOf("|") + 1);
        if (!spans.some(([from, to]) => order >= from && order <= to)) all.push([order, order]);
      }
    }
    return all;
  }

  /** The matches in list order, a page or so at a time. It opens no page before it is needed. */
  async *batches(selection: Selection): AsyncGenerator<TaskSummary[]> {
    const { buckets, where } = selection;
    let cursors = [...new Set(buckets)].map((bucket) => ({
      pages: this.#pagesOf(bucket, selection),
      rest: [] as PackedSummary[],
    }));
    for (;;) {
      for (const cursor of cursors) {
        for (let done = false; !done && cursor.rest.length === 0; ) {
          const page = await cursor.pages.next();
          done = page.done === true;
          cursor.rest = page.value ?? [];
        }
      }
      cursors = cursors.filter(({ rest }) => rest.length > 0);
      if (cursors.length === 0) return;
      // Nothing on an unopened page comes before the end of the open page that ends first.
      const bound = cursors.map(({ rest }) => orderOf(rest.at(-1) as PackedSummary)).sort()[0] as string;
      let merged: PackedSummary[] = [];
      for (const cursor of cursors) {
        const end = countUpTo(cursor.rest, bound);
        merged = mergeBuckets(merged, cursor.rest.slice(0, end));
        cursor.rest = cursor.rest.slice(end);
      }
      const tasks = merged.map(unpack);
      yield where ? tasks.filter(where) : tasks;
    }
  }

  /** The first matches in list order. */
  async select({ limit = Number.POSITIVE_INFINITY, ...selection }: Selection): Promise<TaskSummary[]> {
    const found: TaskSummary[] = [];
    for await (const batch of this.batches(selection)) if (found.push(...batch) >= limit) break;
    return found.slice(0, limit);
  }

  /** The tasks on a bucket that are due by `time`. */
  dueBy(bucket: Bucket, time: number): Promise<TaskSummary[]> {
    const spans = PRIORITIES.map((_, level): Span => [orderPrefix(level, 0), `${orderPrefix(level, time)}\uffff`]);
    return this.select({ buckets: [bucket], spans, where: (task) => isDue(task, time) });
  }

  /** The tasks on the `todo` bucket that are marked auto-claim, assigned to an AI or have had a run, in list order. */
  async forAgents(): Promise<TaskSummary[]> {
    return this.#inOrder(await this.#sideEntries("todo", () => false));
  }

  /** The tasks on the `todo` bucket of an account, an AI or a thread, in list order and a few at a time. */
  async *heldBy(holder: string): AsyncGenerator<TaskSummary[]> {
    for await (const page of this.side.scan(holderPrefix(holder))) {
      for (let start = 0; start < page.length; start += HELD_AT_ONCE)
        yield this.#inOrder(page.slice(start, start + HELD_AT_ONCE));
    }
  }

  /** On any other bucket, it gives the pages that mention one of the holders. */
  async *heldOn(bucket: Bucket, holders: string[]): AsyncGenerator<TaskSummary[]> {
    if (bucket === "todo") for (const holder of holders) yield* this.heldBy(holder);
    else for await (const page of this.list.scan(BUCKET_LETTERS[bucket], holders)) yield page.map(unpack);
  }

  /** The first of a closed bucket's tasks, latest change first. */
  async latest(bucket: Bucket, limit: number, offset = 0): Promise<TaskSummary[]> {
    const entries = await this.#sideEntries(bucket, (found) => found.length >= offset + limit);
    return this.#inOrder(entries.slice(offset, offset + limit));
  }

  /** A closed bucket's tasks that have changed since `time`, other than by being created. */
  async editedSince(bucket: Bucket, time: number): Promise<TaskSummary[]> {
    return this.#inOrder((await this.#entriesSince(bucket, time)).filter(([, , version]) => version > 1));
  }

  /** A closed bucket's tasks that were created or changed since `time`, unless to read all its pages is cheaper. */
  async changedSince(bucket: Bucket, time: number): Promise<TaskSummary[] | undefined> {
    const entries = await this.#entriesSince(bucket, time);
    return (await this.pagesAreCheaper(entries.length)) ? undefined : this.#inOrder(entries);
  }

  async #entriesSince(bucket: Bucket, time: number): Promise<SideEntry[]> {
    const isEarlier = ([key]: SideEntry): boolean => key.slice(1) >= descending(time - 1);
    const entries = await this.#sideEntries(bucket, (found) => found.slice(-1).some(isEarlier));
    return entries.filter((entry) => !isEarlier(entry));
  }

  async #sideEntries(bucket: Bucket, isEnough: (found: SideEntry[]) => boolean): Promise<SideEntry[]> {
    const found: SideEntry[] = [];
    for await (const page of this.side.scan(BUCKET_LETTERS[bucket])) {
      found.push(...page);
      if (isEnough(found)) break;
    }
    return found;
  }

  async #inOrder(entries: SideEntry[]): Promise<TaskSummary[]> {
    const numbers = entries.map(([, number]) => number);
    const tasks = new Map((await this.numbered(numbers)).map((task) => [task.number, task]));
    return numbers.flatMap((number) => tasks.get(number) ?? []);
  }

  count(bucket: Bucket): Promise<number> {
    return this.list.count(BUCKET_LETTERS[bucket]);
  }
}
