import { useLayoutEffect, useMemo } from "preact/hooks";

/** Gives the focus back once a panel has closed. Call it from a component that outlasts the panel. */
export function useFocusReturn(isOpen: boolean): void {
  // Read while drawing, before the panel takes the focus. On a phone the opener is hidden until the panel is gone.
  const opener = useMemo(() => (isOpen ? (document.activeElement as HTMLElement | null) : null), [isOpen]);
  useLayoutEffect(() => () => opener?.focus(), [opener]);
}
