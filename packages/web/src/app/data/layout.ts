import { effect, signal } from "@preact/signals";

export const THEMES = ["system", "light", "dark"] as const;

const COOKIE = "openmates-theme";
const YEAR_SECONDS = 365 * 24 * 60 * 60;

export const remembered = (name: string): string | undefined =>
  new RegExp(`(?:^|; )${name}=([^;]*)`).exec(document.cookie)?.[1];

export function remember(name: string, value: string): void {
  // biome-ignore lint/suspicious/noDocumentCookie: only a cookie outlasts the port, which changes with each launch
  document.cookie = `${name}=${value}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
}

export const theme = signal(THEMES.find((name) => remembered(COOKIE) === name) ?? "system");
/** In the narrow layout, where it covers the page. */
export const sidebarOpen = signal(false);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  remember(COOKIE, theme.value);
});
