import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export interface RowWindow {
  /** The rows to draw. */
  first: number;
  last: number;
  /** The rows to fetch. They change less often, and reach further. */
  offset: number;
  limit: number;
}

const SPARE_ROWS = 3;

const pageRows = (rowHeight: number): number =>
  Math.ceil(Math.max(innerHeight, screen.height) / rowHeight) + SPARE_ROWS;

export const fetchedRows = (rowHeight: number): number => 4 * pageRows(rowHeight);

/** Which rows of one height a scrolling element shows, so that a list of any length costs one screenful. */
export function useWindow(scroller: RefObject<HTMLElement | null>, rowHeight: number): RowWindow {
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(innerHeight);
  useLayoutEffect(() => {
    const element = scroller.current;
    const measure = (): void => {
      setTop(Math.floor((element?.scrollTop ?? 0) / rowHeight));
      setHeight(innerHeight);
    };
    const done = new AbortController();
    element?.addEventListener("scroll", measure, { passive: true, signal: done.signal });
    addEventListener("resize", measure, { signal: done.signal });
    return () => done.abort();
  }, [rowHeight]);
  const page = pageRows(rowHeight);
  return {
    first: Math.max(0, top - SPARE_ROWS),
    last: top + Math.ceil(height / rowHeight) + 1,
    offset: Math.max(0, Math.floor(top / page) - 1) * page,
    limit: fetchedRows(rowHeight),
  };
}
