import { randomBytes, toHex } from "@openmates/crypto";
import type { Replica } from "../replica/replica.ts";
import { sortable, withPrefix } from "../store/store.ts";

export type Named<Item> = Item & { name: string };

/** A list that a device keeps beside a replica, in order and sealed. */
export class Tray<Item extends object> {
  readonly #label: string;

  constructor(label: string) {
    this.#label = label;
  }

  async list(replica: Replica): Promise<Named<Item>[]> {
    const found = await replica.log.transaction.range(withPrefix(this.#prefix(replica)));
    return found.map(([name, sealed]) => ({ ...replica.vault.open<Item>(name, sealed), name }));
  }

  /** Tells what is there without opening it. */
  async names(replica: Replica): Promise<string[]> {
    return (await replica.log.transaction.range(withPrefix(this.#prefix(replica)))).map(([name]) => name);
  }

  /** Undefined if another process has taken it out. */
  async get({ log, vault }: Replica, name: string): Promise<Named<Item> | undefined> {
    const item = await vault.get<Item>(log.transaction, name);
    return item && { ...item, name };
  }

  async add(replica: Replica, item: Item): Promise<void> {
    const prefix = this.#prefix(replica);
    const [last] = await replica.log.transaction.range({ ...withPrefix(prefix), reverse: true, limit: 1 });
    const number = last ? Number.parseInt(last[0].slice(prefix.length), 10) + 1 : 1;
    // With a name of its own, a process that is late to remove an item cannot remove a newer one.
    await this.replace(replica, { ...item, name: `${prefix}${sortable(number)}.${toHex(randomBytes(8))}` });
  }

  replace({ log, vault }: Replica, { name, ...item }: Named<Item>): Promise<void> {
    return vault.put(log.transaction, name, item);
  }

  remove({ log }: Replica, { name }: { name: string }): Promise<void> {
    return log.transaction.write([[name, null]]);
  }

  /** Empties the tray, and returns what it held. */
  async take(replica: Replica): Promise<Named<Item>[]> {
    const items = await this.list(replica);
    for (const item of items) await this.remove(replica, item);
    return items;
  }

  #prefix({ log }: Replica): string {
    return `${log.prefix}${this.#label}/`;
  }
}
