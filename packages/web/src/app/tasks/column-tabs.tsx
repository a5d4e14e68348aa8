import type { Status } from "@openmates/protocol/vocabulary";
import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { route } from "../data/route.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";

interface Props {
  /** Holds the columns side by side, each as wide as itself. */
  board: RefObject<HTMLElement | null>;
  columns: { status: Status; total?: number }[];
}

/** By project, so that coming back from a task finds its column. */
const lastShown = new Map<string, Status>();

/** Chooses the one column that a phone shows, and follows a swipe to another. */
export function ColumnTabs({ board, columns }: Props): JSX.Element {
  const { project } = route.value;
  const tabs = useRef<HTMLElement>(null);
  const filled = columns.flatMap(({ status, total }) => (total ? status : []));
  const [shown, setShown] = useState(
    () => [lastShown.get(project), "todo" as const].find((status) => status && filled.includes(status)) ?? filled[0],
  );
  const show = (status?: Status): void =>
    board.current?.querySelector(`[data-lane="${status}"]`)?.scrollIntoView({ block: "nearest", inline: "start" });

  useLayoutEffect(() => {
    const element = board.current as HTMLElement;
    function follow(): void {
      const lane = element.children[Math.round(Math.abs(element.scrollLeft) / element.clientWidth)];
      if (lane) setShown((lane as HTMLElement).dataset.lane as Status);
    }
    show(shown);
    element.addEventListener("scroll", follow, { passive: true });
    return () => element.removeEventListener("scroll", follow);
  }, [columns.map(({ status }) => status).join()]);
  useEffect(() => {
    if (shown) lastShown.set(project, shown);
    tabs.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [shown]);

  return (
    <nav ref={tabs} class="column-tabs" aria-label="Columns">
      {columns.map(({ status, total = 0 }) => (
        <button key={status} type="button" class="row" aria-current={status === shown} onClick={() => show(status)}>
          <StatusIcon status={status} />
          {STATUS_NAMES[status]} <span class="muted">{total.toLocaleString()}</span>
        </button>
      ))}
    </nav>
  );
}
