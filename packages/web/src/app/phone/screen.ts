import { type ReadonlySignal, signal } from "@preact/signals";

function matches(query: string): ReadonlySignal<boolean> {
  const media = matchMedia(query);
  const state = signal(media.matches);
  media.addEventListener("change", () => (state.value = media.matches));
  return state;
}

/** A phone's layout. The same query stands in phone.css. */
export const isNarrow = matches("(width < 800px)");
/** Controls for a finger, on a tablet too. The same query stands in touch.css. */
export const isTouch = matches("(width < 800px), (pointer: coarse)");

/** A browser's own bars take less of the window than this. */
const KEYBOARD_PIXELS = 120;

/** An on-screen keyboard covers the page without making it smaller, so the styles are told what is left. */
function fitAboveKeyboard(): void {
  const { height, offsetTop, scale } = visualViewport as VisualViewport;
  const root = document.documentElement;
  const isUp = Math.abs(scale - 1) < 0.01 && root.clientHeight - height > KEYBOARD_PIXELS;
  root.toggleAttribute("data-keyboard", isUp);
  root.style.setProperty("--visible-height", isUp ? `${height}px` : "");
  root.style.setProperty("--visible-top", isUp ? `${offsetTop}px` : "");
}

/** Brings a form's buttons into view, unless that would take the field out of it. A sheet's are always there. */
function showButtons(): void {
  if (!document.documentElement.hasAttribute("data-keyboard")) return;
  const field = document.activeElement;
  for (const element of [field?.closest("form:not(.dialog-body)"), field])
    element?.scrollIntoView({ block: "nearest" });
}

visualViewport?.addEventListener("scroll", fitAboveKeyboard);
visualViewport?.addEventListener("resize", fitAboveKeyboard);
visualViewport?.addEventListener("resize", showButtons);
// A field grows as it is typed in.
addEventListener("input", showButtons);
