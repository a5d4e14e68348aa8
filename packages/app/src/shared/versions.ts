/** Starts the name of each cache that the app at this address owns. */
export const cachePrefix = (base: string): string => `openmates ${base} `;

/** Names the cache of one version's files, and the lock that a tab holds while it runs that version. */
export const cacheName = (base: string, version: string): string => cachePrefix(base) + version;
