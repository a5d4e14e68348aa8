import type { Vault } from "../store/vault.ts";

/** Holds the cards and the searchable texts of about 10,000 tasks. */
const MOST_PAGES = 200;

interface Opened<Item = unknown> {
  stamp: string;
  items?: Item[];
}

const caches = new WeakMap<Vault, Map<string, Opened>>();

/**
 * A session's memory of one index page, valid while the page has this stamp. There is none until the second
 * reading, so a command that runs once, or a scan of more pages than fit, holds on to nothing.
 * Readers share the items, and must not change them.
 */
export function rememberedPage<Item>(vault: Vault, name: string, stamp: string): Opened<Item> | undefined {
  const cache = caches.get(vault) ?? new Map<string, Opened>();
  caches.set(vault, cache);
  const earlier = cache.get(name);
  const page = earlier && earlier.stamp === stamp ? earlier : { stamp };
  cache.delete(name);
  cache.set(name, page);
  if (cache.size > MOST_PAGES) cache.delete(cache.keys().next().value as string);
  return page === earlier ? (page as Opened<Item>) : undefined;
}
