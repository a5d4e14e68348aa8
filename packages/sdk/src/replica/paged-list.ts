import { fromUtf8, toHex } from "@openmates/crypto";
import type { Transaction, Value } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { bisect } from "../util/bisect.ts";
import { rememberedPage } from "./page-cache.ts";
import { boundsOf, joinItems, keyOf, linesBetween, linesWith, splitItems, withChanges } from "./page-text.ts";

/** An item starts with the key that it sorts by. */
export type Keyed = [key: string, ...rest: unknown[]];

/** The keys from one to another, both included. */
export type Span = [from: string, to: string];

export const startingWith = (prefix: string): Span => [prefix, `${prefix}\uffff`];

/** The stamp is the end of the sealed page, so it differs after every write by any process. */
type PageRef = [firstKey: string, id: number, items: number, stamp: string];

interface Directory {
  pages: PageRef[];
  idsUsed: number;
}

/** Large enough that a long list opens few pages, and small enough that a write reseals little. */
const PAGE_CHARACTERS = 48_000;
const STAMP_BYTES = 6;

/** The page that `key` belongs in: the last that starts at or before it, or else the first. */
function pageFor(pages: PageRef[], key: string): number {
  return Math.max(0, bisect(pages.length, (index) => (pages[index] as PageRef)[0] <= key) - 1);
}

const pagesIn = (pages: PageRef[], [from, to]: Span): PageRef[] =>
  pages.slice(pageFor(pages, from), pageFor(pages, to) + 1);

/** A sorted list, sealed under the local key in pages of some hundred items. */
export class PagedList<Item extends Keyed> {
  readonly #transaction: Transaction;
  readonly #vault: Vault;
  readonly #name: string;
  #directory: Directory | undefined;

  constructor(transaction: Transaction, vault: Vault, name: string) {
    this.#transaction = transaction;
    this.#vault = vault;
    this.#name = name;
  }

  /**
   * The items whose keys start with `prefix`, in order, a page at a time.
   * @param needles - Items that hold none of these texts may be left out, which saves a search from parsing them.
   */
  scan(prefix = "", needles?: string[]): AsyncGenerator<Item[]> {
    return this.scanSpans([startingWith(prefix)], needles);
  }

  /** As `scan`, for the keys in these stretches, which must not overlap. */
  async *scanSpans(spans: Span[], needles?: string[]): AsyncGenerator<Item[]> {
    const { pages } = await this.#load();
    for (const span of spans.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
      const own = pagesIn(pages, span);
      for (const [index, page] of own.entries())
        yield await this.#page(page, index === 0 || index === own.length - 1 ? span : undefined, needles);
    }
  }

  /** The nearest item whose key is strictly before or after `key`. */
  async beside(key: string, side: "before" | "after"): Promise<Item | undefined> {
    const { pages } = await this.#load();
    const index = pageFor(pages, key);
    for (const ref of [pages[index], pages[index + (side === "before" ? -1 : 1)]]) {
      const items = ref ? await this.#page(ref) : [];
      const item = side === "before" ? items.findLast(([own]) => own < key) : items.find(([own]) => own > key);
      if (item) return item;
    }
  }

  async size(): Promise<number> {
    return (await this.#load()).pages.reduce((sum, [, , items]) => sum + items, 0);
  }

  /** Opens only the pages at the two ends. */
  async count(prefix: string): Promise<number> {
    const span = startingWith(prefix);
    const pages = pagesIn((await this.#load()).pages, span);
    let total = 0;
    for (const [index, page] of pages.entries()) {
      const atEnd = index === 0 || index === pages.length - 1;
      total += atEnd ? (await this.#page(page, span)).length : page[2];
    }
    return total;
  }

  /** Sets items by key, or with null removes them. Each page that is touched is sealed once. */
  async update(changes: Map<string, Item | null>): Promise<void> {
    if (changes.size === 0) return;
    const directory = await this.#load();
    const touched = new Map<number, [string, Item | null][]>();
    for (const change of changes) {
      const index = pageFor(directory.pages, change[0]);
      if (!touched.has(index)) touched.set(index, []);
      touched.get(index)?.push(change);
    }
    for (const [index, own] of [...touched].sort(([a], [b]) => b - a)) {
      const page = directory.pages[index];
      const texts = page ? splitItems(fromUtf8(await this.#open(this.#pageName(page[1])))) : [];
      const rewritten = await this.#writePages(directory, withChanges(texts, own), page?.[1]);
      directory.pages = directory.pages.slice(0, index).concat(rewritten, directory.pages.slice(index + 1));
    }
    await this.#vault.put(this.#transaction, `${this.#name}/directory`, directory);
  }

  async #writePages(directory: Directory, texts: string[], reuse: number | undefined): Promise<PageRef[]> {
    const total = texts.reduce((sum, text) => sum + text.length, 0);
    const target = total / Math.ceil(total / PAGE_CHARACTERS);
    const refs: PageRef[] = [];
    const batch: [string, Value | null][] = texts.length === 0 && reuse ? [[this.#pageName(reuse), null]] : [];
    for (let start = 0, end = 0; start < texts.length; start = end) {
      for (let size = 0; end < texts.length && size < target; end++) size += (texts[end] as string).length;
      const id = (start === 0 && reuse) || ++directory.idsUsed;
      const name = this.#pageName(id);
      const sealed = this.#vault.sealJson(name, joinItems(texts.slice(start, end)));
      batch.push([name, sealed]);
      refs.push([keyOf(texts[start] as string), id, end - start, toHex(sealed.subarray(-STAMP_BYTES))]);
    }
    await this.#transaction.write(batch);
    return refs;
  }

  async #load(): Promise<Directory> {
    this.#directory ??= await this.#vault.get<Directory>(this.#transaction, `${this.#name}/directory`);
    this.#directory ??= { pages: [], idsUsed: 0 };
    return this.#directory;
  }

  /** A page that is not kept is parsed only as far as it holds what is asked for. */
  async #page([, id, , stamp]: PageRef, span?: Span, needles?: string[]): Promise<Item[]> {
    const name = this.#pageName(id);
    const kept = rememberedPage<Item>(this.#vault, name, stamp);
    let items = kept?.items;
    if (!items) {
      const bytes = await this.#open(name);
      const json = needles && !kept ? linesWith(bytes, needles) : fromUtf8(bytes);
      items = JSON.parse(span && !needles && !kept ? linesBetween(json, ...span) : json) as Item[];
      if (kept) kept.items = items;
    }
    if (!span) return items;
    return items.slice(...boundsOf(items.length, (index) => (items[index] as Item)[0], ...span));
  }

  async #open(name: string): Promise<Uint8Array> {
    return this.#vault.openBytes(name, await this.#transaction.get(name));
  }

  #pageName(id: number): string {
    return `${this.#name}/${id}`;
  }
}
