import { useLayoutEffect, useRef } from "preact/hooks";

export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

/** By key: `c`, `shift+ArrowLeft`, `mod+k`, or `g h` for one after another. Answer false to pass a key on. */
export type Keys = Record<string, () => unknown>;

const layers: { current: Keys }[] = [];
let previous = "";
/** The field that the last key was typed into. */
let typedIn: Element | undefined;

export function keyName({ key = "", metaKey, ctrlKey, shiftKey, isComposing }: KeyboardEvent): string {
  return isComposing ? "" : `${metaKey || ctrlKey ? "mod+" : ""}${shiftKey && key.length > 1 ? "shift+" : ""}${key}`;
}

addEventListener("pointerdown", () => {
  typedIn = undefined;
});

addEventListener("keydown", (event) => {
  const name = keyName(event);
  const typing = (event.target as Element).matches("textarea, select, input:not([type=checkbox])");
  const isText = name.length === 1 || name === "Backspace" || event.key === "Shift";
  // A live change can take a field away in mid-sentence, and the rest must not be run as shortcuts.
  if (isText && !typing && typedIn?.isConnected === false) return;
  typedIn = isText && typing ? (event.target as Element) : undefined;
  if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
  if (typing && name !== "mod+k") return;
  const wanted = previous === "g" ? `g ${name}` : name;
  previous = wanted;
  const handled = layers.findLast(({ current }) => current[wanted] && current[wanted]() !== false);
  if (handled) event.preventDefault();
});

/** Shortcuts that hold while a component is shown, no dialog is open and nobody is typing. */
export function useKeys(keys: Keys): void {
  const layer = useRef(keys);
  layer.current = keys;
  useLayoutEffect(() => {
    layers.push(layer);
    return () => void layers.splice(layers.indexOf(layer), 1);
  }, []);
}

/** For a form's `onKeyDown`, since Enter in a text area starts a line. */
export function submitOnModEnter(event: KeyboardEvent): void {
  if (keyName(event) !== "mod+Enter") return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}
