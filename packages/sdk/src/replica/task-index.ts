import { rowKey } from "@openmates/protocol";
import type { Vault } from "../store/vault.ts";
import { type PackedSummary, SHELF_LETTERS, type Shelf, type TaskSummary, unpack } from "../tasks/summary.ts";
import type { StoredLog } from "./log.ts";
import { PagedList } from "./paged-list.ts";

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
  shelves: Shelf[];
  where?(task: TaskSummary): boolean;
  limit?: number;
}

/** Reading one task by itself costs about as much as reading this many from pages. */
const SINGLE_READ_COST = 15;

/** Merges two runs that are each in list order, which is that of their keys after the shelf's letter. */
function mergeShelves(first: PackedSummary[], second: PackedSummary[]): PackedSummary[] {
  if (first.length === 0 || second.length === 0) return first.length ? first : second;
  const merged: PackedSummary[] = [];
  let next = 0;
  const [long, short] = first.length < second.length ? [second, first] : [first, second];
  for (const item of short) {
    const order = item[0].slice(1);
    while (next < long.length && (long[next] as PackedSummary)[0].slice(1) < order)
      merged.push(long[next++] as PackedSummary);
    merged.push(item);
  }
  return merged.concat(long.slice(next));
}

/** Opened cards, sealed again under the local key: by id, and paged in list order. It can always be rebuilt. */
export class TaskIndex {
  readonly list: PagedList<PackedSummary>;
  /** `position id` for each task that was ever reordered. */
  readonly positions: PagedList<[key: string]>;
  readonly #log: StoredLog;
  readonly #vault: Vault;
  readonly #prefix: string;

  constructor(log: StoredLog, vault: Vault, prefix: string) {
    this.#log = log;
    this.#vault = vault;
    this.#prefix = prefix;
    this.list = new PagedList(log.transaction, vault, `${prefix}cards`);
    this.positions = new PagedList(log.transaction, vault, `${prefix}positions`);
  }

  nodeName(id: string): string {
    return `${this.#prefix}node/${id}`;
  }

  /** Starts the names under which the tasks with this alias are listed. */
  aliasPrefix(alias: string): string {
    return `${this.#prefix}alias/${this.#vault.blind(alias.toLowerCase())}/`;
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

  /** The live tasks with these numbers, in any order. */
  async numbered(numbers: number[]): Promise<TaskSummary[]> {
    if (numbers.length * SINGLE_READ_COST > (await this.list.size())) {
      const wanted = new Set(numbers);
      const found: TaskSummary[] = [];
      for await (const page of this.list.scan())
        for (const item of page) if (wanted.has(item[2])) found.push(unpack(item));
      return found;
    }
    return this.tasks((await this.#log.rows(numbers.map(rowKey.number))).values() as Iterable<string>);
  }

  /** The first matches in list order. It opens no page beyond those that hold them. */
  async select({ shelves, where, limit = Number.POSITIVE_INFINITY }: Selection): Promise<TaskSummary[]> {
    let merged: PackedSummary[] = [];
    for (const shelf of new Set(shelves)) {
      const found: PackedSummary[] = [];
      for await (const page of this.list.scan(SHELF_LETTERS[shelf])) {
        found.push(...(where ? page.filter((packed) => where(unpack(packed))) : page));
        if (found.length >= limit) break;
      }
      merged = mergeShelves(merged, found);
    }
    return merged.slice(0, limit).map(unpack);
  }

  count(shelf: Shelf): Promise<number> {
    return this.list.count(SHELF_LETTERS[shelf]);
  }
}
