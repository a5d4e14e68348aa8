import { computed, signal } from "@preact/signals";

const url = signal(new URL(location.pathname + location.search, location.origin));
const path = computed(() => url.value.pathname);

export const params = computed(() => url.value.searchParams);
/** `/PROJECT/screen/id` */
export const route = computed(() => {
  const [, project = "", screen = "", id] = path.value.split("/");
  return { project, screen, id };
});

export function navigate(to: string, { replace = false } = {}): void {
  if (replace) history.replaceState(history.state, "", to);
  else history.pushState({ inApp: true }, "", to);
  url.value = new URL(location.href);
}

/** This page's address with some parameters changed. An empty value takes one away. */
export function withParams(changes: Record<string, string | string[] | undefined>): string {
  const next = new URL(url.value);
  for (const [name, values = []] of Object.entries(changes)) {
    next.searchParams.delete(name);
    for (const value of [values].flat()) if (value) next.searchParams.append(name, value);
  }
  return next.pathname + next.search;
}

export function setParams(changes: Parameters<typeof withParams>[0]): void {
  navigate(withParams(changes), { replace: true });
}

addEventListener("popstate", () => {
  url.value = new URL(location.href);
});

addEventListener("click", (event) => {
  const anchor = (event.target as Element).closest("a");
  const plain = !event.defaultPrevented && !event.metaKey && !event.ctrlKey && !event.shiftKey && !event.altKey;
  if (!plain || !anchor?.getAttribute("href")?.startsWith("/")) return;
  event.preventDefault();
  navigate(anchor.href);
});
