import { type Signal, signal } from "@preact/signals";

/** In memory only, since task text is never stored in the clear. */
const drafts = new Map<string, Signal<unknown>>();

/** What someone has typed and not sent. It outlasts live updates and moving between screens. */
export function draft<Value = string>(key: string): Signal<Value | undefined> {
  const kept = drafts.get(key) ?? signal<unknown>();
  drafts.set(key, kept);
  return kept as Signal<Value | undefined>;
}

/** The props that tie an input or a text area to a draft. */
export function bind(text: Signal<string | undefined>): { value: string; onInput(event: Event): void } {
  return {
    value: text.value ?? "",
    onInput({ currentTarget }) {
      text.value = (currentTarget as HTMLInputElement).value;
    },
  };
}

/** Empties a draft once `sent` has gone, and keeps whatever was typed while it was on its way. */
export function clearSent(text: Signal<string | undefined>, sent: string): void {
  if (text.value?.startsWith(sent)) text.value = text.value.slice(sent.length) || undefined;
}

/** The texts typed for one task or run, whose id ends their keys. */
export function draftsOf(id: string): { text: string; kept: Signal<unknown> }[] {
  return [...drafts].flatMap(([key, kept]) => {
    if (!key.endsWith(` ${id}`)) return [];
    const text = typeof kept.value === "string" ? kept.value : (kept.value as { typed?: string } | undefined)?.typed;
    return text ? [{ text, kept }] : [];
  });
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((kept) => kept.peek())) event.preventDefault();
});
