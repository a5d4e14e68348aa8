import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A chip such as "+3" stands for that many. */
const countOf = (chip: HTMLElement): number => Number(chip.matches(".chip:not(:has(*))") && chip.textContent) || 1;

function wrappedIn(row: HTMLElement): number {
  const { bottom } = row.getBoundingClientRect();
  const wrapped = [...row.children].filter((chip) => chip.getBoundingClientRect().top >= bottom) as HTMLElement[];
  return wrapped.reduce((sum, chip) => sum + countOf(chip), 0);
}

// It runs after layout, and measures all rows between two changes, so that a screenful costs no layout for each card.
const observer = new ResizeObserver((entries) => {
  const rows = entries.map(({ target }) => target as HTMLElement);
  for (const row of rows) delete row.dataset.more;
  const cut = rows.filter(wrappedIn);
  // The count takes room of its own, which may push out one more.
  for (const row of cut) row.dataset.more = "";
  for (const [index, count] of cut.map(wrappedIn).entries()) cut[index]?.setAttribute("data-more", `+${count}`);
});

/** One line of chips, which says how many did not fit. */
export function ChipRow({ children }: { children: ComponentChildren }): JSX.Element {
  const row = useRef<HTMLSpanElement>(null);
  const measured = useRef<string>(undefined);
  useLayoutEffect(() => {
    const own = row.current as HTMLElement;
    // Observing anew measures it again, which only other chips call for.
    const chips = `${own.childElementCount} ${own.textContent}`;
    if (chips === measured.current) return;
    measured.current = chips;
    observer.unobserve(own);
    observer.observe(own, { box: "border-box" });
  });
  useLayoutEffect(() => {
    const own = row.current as HTMLElement;
    return () => observer.unobserve(own);
  }, []);
  return (
    <span ref={row} class="chips">
      {children}
    </span>
  );
}
