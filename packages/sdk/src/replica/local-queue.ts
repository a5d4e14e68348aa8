import { randomBytes, toHex } from "@openmates/crypto";
import { type KeyRange, sortable, type Value, withPrefix } from "../store/store.ts";
import type { ProjectView } from "./view.ts";

export type Named<Item> = Item & { name: string };

/** A list that a device keeps beside a replica, in order and sealed. */
export class LocalQueue<Item extends object> {
  readonly #label: string;
  readonly #onAltered: ((replica: ProjectView) => Promise<void>) | undefined;

  /** @param onAltered - Runs when an item is replaced or removed. */
  constructor(label: string, onAltered?: (replica: ProjectView) => Promise<void>) {
    this.#label = label;
    this.#onAltered = onAltered;
  }

  /** @param after - Only the items behind the one with this name. */
  async list(replica: ProjectView, after?: string): Promise<Named<Item>[]> {
    const found = await this.#range(replica, after ? { from: `${after} ` } : {});
    return found.map(([name, sealed]) => ({ ...replica.vault.open<Item>(name, sealed), name }));
  }

  /** Tells what is there without opening it. */
  async names(replica: ProjectView): Promise<string[]> {
    return (await this.#range(replica)).map(([name]) => name);
  }

  async isEmpty(replica: ProjectView): Promise<boolean> {
    return (await this.#range(replica, { limit: 1 })).length === 0;
  }

  async lastName(replica: ProjectView): Promise<string | undefined> {
    return (await this.#range(replica, { reverse: true, limit: 1 }))[0]?.[0];
  }

  /** Undefined if another process has taken it out. */
  async get({ log, vault }: ProjectView, name: string): Promise<Named<Item> | undefined> {
    const item = await vault.get<Item>(log.transaction, name);
    return item && { ...item, name };
  }

  /** Returns its name. */
  async add(replica: ProjectView, item: Item): Promise<string> {
    const prefix = this.#prefix(replica);
    const last = await this.lastName(replica);
    const number = last ? Number.parseInt(last.slice(prefix.length), 10) + 1 : 1;
    // With a name of its own, a process that is late to remove an item cannot remove a newer one.
    const name = `${prefix}${sortable(number)}.${toHex(randomBytes(8))}`;
    await this.#put(replica, { ...item, name });
    return name;
  }

  async replace(replica: ProjectView, item: Named<Item>): Promise<void> {
    await this.#put(replica, item);
    await this.#onAltered?.(replica);
  }

  async remove(replica: ProjectView, { name }: { name: string }): Promise<void> {
    await replica.log.transaction.write([[name, null]]);
    await this.#onAltered?.(replica);
  }

  /** Empties the queue, and returns what it held. */
  async take(replica: ProjectView): Promise<Named<Item>[]> {
    const items = await this.list(replica);
    for (const item of items) await this.remove(replica, item);
    return items;
  }

  #range(replica: ProjectView, range?: Partial<KeyRange>): Promise<[string, Value][]> {
    return replica.log.transaction.range({ ...withPrefix(this.#prefix(replica)), ...range });
  }

  #put({ log, vault }: ProjectView, { name, ...item }: Named<Item>): Promise<void> {
    return vault.put(log.transaction, name, item);
  }

  #prefix({ log }: ProjectView): string {
    return `${log.prefix}${this.#label}/`;
  }
}
