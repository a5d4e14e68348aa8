import type { Transaction } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { type PackedSummary, SHELF_LETTERS, type Shelf, type TaskSummary, unpack } from "../tasks/summary.ts";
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

/** Opened cards, sealed again under the local key: by id, and paged in list order. It can always be rebuilt. */
export class TaskIndex {
  readonly list: PagedList<PackedSummary>;
  readonly #transaction: Transaction;
  readonly #vault: Vault;
  readonly #prefix: string;

  constructor(transaction: Transaction, vault: Vault, prefix: string) {
    this.#transaction = transaction;
    this.#vault = vault;
    this.#prefix = prefix;
    this.list = new PagedList(transaction, vault, `${prefix}cards`);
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
    return (await this.#transaction.getMany(names)).map((sealed, index) => {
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

  /** The first matches in list order. It opens no page beyond those that hold them. */
  async select({ shelves, where, limit = Number.POSITIVE_INFINITY }: Selection): Promise<TaskSummary[]> {
    const found: [key: string, task: TaskSummary][] = [];
    for (const shelf of new Set(shelves)) {
      const enough = found.length + limit;
      for await (const page of this.list.scan(SHELF_LETTERS[shelf])) {
        for (const packed of page) {
          const task = unpack(packed);
          if (!where || where(task)) found.push([packed[0].slice(1), task]);
        }
        if (found.length >= enough) break;
      }
    }
    return found
      .sort((a, b) => (a[0] < b[0] ? -1 : 1))
      .slice(0, limit)
      .map((pair) => pair[1]);
  }

  count(shelf: Shelf): Promise<number> {
    return this.list.count(SHELF_LETTERS[shelf]);
  }
}
