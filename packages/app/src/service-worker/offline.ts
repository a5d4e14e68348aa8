// Keeps the app's own files, and nothing else. No request to a relay passes through here.
import { cacheName, cachePrefix } from "../shared/versions.ts";
import { scope } from "./scope.ts";

/** The build fills this in. `files` gives each file's hash by its path. */
declare const BUILD: { version: string; page: string; files: Record<string, string> };

const { version, page, files } = BUILD;
const base = scope.registration.scope;
const ownCache = cacheName(base, version);
const ASSETS = `${base}assets/`;
const PAGE_HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  // These two work only as headers, which not every host can set.
  "Content-Security-Policy": "frame-ancestors 'none'",
  "Cross-Origin-Opener-Policy": "same-origin",
};

/** A file that is missing or has another hash fails the install, so a host in mid-upload leaves the old version be. */
async function keepFiles(): Promise<void> {
  const cache = await caches.open(ownCache);
  await Promise.all(
    Object.entries(files).map(async ([path, integrity]) => {
      const url = base + path;
      // Assets are named by their content, so an update fetches only those that changed.
      const kept = url.startsWith(ASSETS) && (await caches.match(url));
      await (kept ? cache.put(url, kept) : cache.add(new Request(url, { integrity, cache: "no-cache" })));
    }),
  );
}

async function install(): Promise<void> {
  try {
    await keepFiles();
  } catch (error) {
    await caches.delete(ownCache);
    throw error;
  }
  // Open tabs go on with their own version, and the next reload gets this one.
  await scope.skipWaiting();
}

/** Spares the versions that open tabs run, and the one just replaced, whose tab may be too new to hold its lock. */
async function dropOldVersions(): Promise<void> {
  const names = (await caches.keys()).filter((name) => name.startsWith(cachePrefix(base)) && name !== ownCache);
  const { held = [] } = await navigator.locks.query();
  for (const name of names.slice(0, -1)) if (!held.some((lock) => lock.name === name)) await caches.delete(name);
}

async function answer(request: Request): Promise<Response> {
  // A tab that was open before an update asks for the assets of its own version.
  const where = request.url.startsWith(ASSETS) ? {} : { cacheName: ownCache };
  const kept = await caches.match(request.url, { ...where, ignoreVary: true }).catch(() => undefined);
  return kept ?? fetch(request);
}

scope.addEventListener("install", (event) => event.waitUntil(install()));
scope.addEventListener("activate", (event) => event.waitUntil(scope.clients.claim().then(dropOldVersions)));
scope.addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  const url = origin + pathname;
  if (request.method !== "GET" || !url.startsWith(base)) return;
  const path = url.slice(base.length);
  // The page is part of this script, so it always names the files that were kept with it.
  if (path === "" || path === "index.html") event.respondWith(new Response(page, { headers: PAGE_HEADERS }));
  else if (url.startsWith(ASSETS) || Object.hasOwn(files, path)) event.respondWith(answer(request));
});
