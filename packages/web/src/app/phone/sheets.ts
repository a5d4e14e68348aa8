// Back closes a sheet because an open sheet has an entry in the history. A sheet that closes in another way leaves its
// entry for the next one, and Back steps over it. Taking it away would race with whatever the sheet's choice opens.
import { effect } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { navigate, withParams } from "../data/route.ts";
import { isNarrow } from "./screen.ts";

/** What closes each open sheet, the top one last. */
const sheets = new Set<() => void>();
/** The address of the sheets' entry, where a filter may have changed since the entry under it was made. */
let address = "";

effect(() => {
  const shown = withParams({});
  if (history.state?.sheet) address = shown;
});

function addEntry(): void {
  if (history.state?.sheet) return;
  const { state } = history;
  address = withParams({});
  history.replaceState({ ...state, underSheet: true }, "");
  history.pushState({ ...state, underSheet: false, sheet: true }, "");
}

addEventListener("popstate", () => {
  const leftEntry = history.state?.underSheet && address.split("?")[0] === withParams({}).split("?")[0];
  if (leftEntry) {
    history.replaceState({ ...history.state, underSheet: false }, "");
    navigate(address, { replace: true });
  }
  const close = [...sheets].at(-1);
  if (close) {
    sheets.delete(close);
    close();
    if (sheets.size > 0) addEntry();
  } else if (leftEntry) history.back();
});

/** Lets Back close something that covers a phone's screen. */
export function useSheet(close: () => void, isOpen = true): void {
  const covers = isOpen && isNarrow.value;
  useLayoutEffect(() => {
    if (!covers) return;
    sheets.add(close);
    addEntry();
    return () => void sheets.delete(close);
  }, [covers]);
}
