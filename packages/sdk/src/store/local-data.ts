import { type KeyRange, scanRange, type Transaction, withPrefix } from "./store.ts";
import type { Vault } from "./vault.ts";

/** Named values that stay on this device, as one transaction sees them. Names are ASCII. */
export class LocalData {
  readonly #transaction: Transaction;
  readonly #vault: Vault;
  readonly #prefix: string;

  /** @internal */
  constructor(transaction: Transaction, vault: Vault, prefix: string) {
    this.#transaction = transaction;
    this.#vault = vault;
    this.#prefix = prefix;
  }

  get<Value>(name: string): Promise<Value | undefined> {
    return this.#vault.get(this.#transaction, this.#prefix + name);
  }

  /** Seals the value. Null deletes it. */
  set(name: string, value: unknown): Promise<void> {
    const key = this.#prefix + name;
    return this.#transaction.write([[key, value === null ? null : this.#vault.seal(key, value)]]);
  }

  /** Stands for secret text in a name. */
  blind(text: string): string {
    return this.#vault.blind(text);
  }

  /** Keeps what this transaction replaces, such as an API key, from lingering in the store's free pages. */
  scrub(): void {
    this.#transaction.scrub();
  }

  // Clear text is quicker, and can be read in order. It is for ids and numbers, never for content.

  async getClear(name: string): Promise<string | undefined> {
    return (await this.#transaction.get(this.#prefix + name)) as string | undefined;
  }

  setClear(batch: [name: string, text: string | null][]): Promise<void> {
    return this.#transaction.write(batch.map(([name, text]) => [this.#prefix + name, text]));
  }

  /** The clear values whose names start with `prefix`, by the rest of their names, from `from` on. */
  async *scanClear(
    prefix: string,
    { from = "", ...order }: Partial<Omit<KeyRange, "to">> = {},
  ): AsyncGenerator<[string, string]> {
    const start = this.#prefix + prefix;
    for await (const found of scanRange(this.#transaction, { ...withPrefix(start), ...order, from: start + from }))
      for (const [key, text] of found) yield [key.slice(start.length), text as string];
  }
}
