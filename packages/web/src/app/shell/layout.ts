import { effect, signal } from "@preact/signals";

export const THEMES = ["system", "light", "dark"] as const;

export const theme = signal(THEMES.find((name) => name === localStorage.getItem("theme")) ?? "system");
/** In the narrow layout, where it covers the page. */
export const sidebarOpen = signal(false);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem("theme", theme.value);
});
