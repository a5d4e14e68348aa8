import { signal } from "@preact/signals";

/** Where someone is in joining. `choose` asks for a link, and `link` has whatever they opened, pasted or scanned. */
export type Step =
  | { at: "choose" }
  | { at: "link"; text: string; opened?: boolean }
  | { at: "waiting"; log: string }
  | { at: "spent"; reason?: string };

const WAITING_KEY = "waiting-for";

/** Undefined unless the joining screens stand in front of the board. */
export const step = signal<Step>();

export function goTo(next: Step | undefined): void {
  // The worker forgets a link that has ended, so without this a reload could not say what became of it.
  if (next?.at === "waiting") localStorage.setItem(WAITING_KEY, next.log);
  else localStorage.removeItem(WAITING_KEY);
  step.value = next;
}

/** Takes a code out of the address, so that neither the tab's history nor a copied address keeps it. */
function takeCode(): void {
  const text = location.hash.slice(1);
  if (!/^om[a-z]\d/.test(text)) return;
  history.replaceState(null, "", `${location.pathname}#/`);
  step.value = { at: "link", text, opened: true };
}

export function followLinks(): void {
  takeCode();
  addEventListener("hashchange", takeCode);
  const log = localStorage.getItem(WAITING_KEY);
  if (log) step.value ??= { at: "waiting", log };
}
