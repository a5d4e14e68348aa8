import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { withParams } from "../data/route.ts";

export interface RowWindow {
  /** The rows to draw. */
  first: number;
  last: number;
  /** The rows to fetch. They change less often, and reach further. */
  offset: number;
  limit: number;
}

const SPARE_ROWS = 3;

/** How far each list was scrolled at each address, so that coming back from a task finds it as it was left. */
const scrolled = new Map<string, number>();

const pageRows = (rowHeight: number): number =>
  Math.ceil(Math.max(innerHeight, screen.height) / rowHeight) + SPARE_ROWS;

export const fetchedRows = (rowHeight: number): number => 4 * pageRows(rowHeight);

/** Works out which rows are in view, so that a list of any length draws only one screenful. Rows have one height. */
export function useWindow(scroller: RefObject<HTMLElement | null>, rowHeight: number, name: string): RowWindow {
  const place = `${name} ${withParams({})}`;
  const top = Math.floor((scrolled.get(place) ?? 0) / rowHeight);
  const [, setDrawnTop] = useState(top);
  const [height, setHeight] = useState(innerHeight);
  useLayoutEffect(() => {
    const element = scroller.current;
    const measure = (): void => {
      scrolled.set(place, element?.scrollTop ?? 0);
      setDrawnTop(Math.floor((element?.scrollTop ?? 0) / rowHeight));
      setHeight(innerHeight);
    };
    const wanted = scrolled.get(place) ?? 0;
    element?.scrollTo(0, wanted);
    // The list may have become too short for that.
    if (wanted > 0) measure();
    const done = new AbortController();
    element?.addEventListener("scroll", measure, { passive: true, signal: done.signal });
    addEventListener("resize", measure, { signal: done.signal });
    return () => done.abort();
  }, [place]);
  const page = pageRows(rowHeight);
  return {
    first: Math.max(0, top - SPARE_ROWS),
    last: top + Math.ceil(height / rowHeight) + 1,
    offset: Math.max(0, Math.floor(top / page) - 1) * page,
    limit: fetchedRows(rowHeight),
  };
}
