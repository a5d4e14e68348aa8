import { computed, signal } from "@preact/signals";

/** What a link puts in front of a screen's path. */
let prefix: "" | "#" = "";

function current(): URL {
  const own = prefix ? location.hash.slice(1) : location.pathname + location.search;
  return new URL(location.origin + (own.startsWith("/") ? own : "/"));
}

const url = signal(current());
const path = computed(() => url.value.pathname);

export const params = computed(() => url.value.searchParams);
/** `/PROJECT/screen/id` */
export const route = computed(() => {
  const [, project = "", screen = "", id] = path.value.split("/");
  return { project, screen, id };
});

/** A static host has no file at a screen's path, and must not learn which task or search is open. */
export function keepRoutesInFragment(): void {
  prefix = "#";
  url.value = current();
}

/** What a link to this path holds. */
export const addressOf = (path: string): string => prefix + path;

/** Takes an address, or a bare path. */
export function navigate(place: string, { replace = false } = {}): void {
  const to = place.startsWith("/") ? addressOf(place) : place;
  if (replace) history.replaceState(history.state, "", to);
  else history.pushState({ inApp: true }, "", to);
  url.value = current();
}

/** This page's address with some parameters changed. An empty value takes one away. */
export function withParams(changes: Record<string, string | string[] | undefined>): string {
  const next = new URL(url.value);
  for (const [name, values = []] of Object.entries(changes)) {
    next.searchParams.delete(name);
    for (const value of [values].flat()) if (value) next.searchParams.append(name, value);
  }
  return addressOf(next.pathname + next.search);
}

export function setParams(changes: Parameters<typeof withParams>[0]): void {
  navigate(withParams(changes), { replace: true });
}

addEventListener("popstate", () => {
  url.value = current();
});

addEventListener("click", (event) => {
  const anchor = (event.target as Element).closest("a");
  const plain = !event.defaultPrevented && !event.metaKey && !event.ctrlKey && !event.shiftKey && !event.altKey;
  if (!plain || !anchor?.getAttribute("href")?.startsWith(addressOf("/"))) return;
  event.preventDefault();
  navigate(anchor.href);
});
