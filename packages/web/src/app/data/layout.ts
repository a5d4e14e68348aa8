import { effect, signal } from "@preact/signals";

export const THEMES = ["system", "light", "dark"] as const;

const COOKIE = "openmates-theme";
const YEAR_SECONDS = 365 * 24 * 60 * 60;

export const theme = signal(THEMES.find((name) => document.cookie.includes(`${COOKIE}=${name}`)) ?? "system");
/** In the narrow layout, where it covers the page. */
export const sidebarOpen = signal(false);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  // biome-ignore lint/suspicious/noDocumentCookie: only a cookie outlasts the port, which changes with each launch
  document.cookie = `${COOKIE}=${theme.value}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
});
