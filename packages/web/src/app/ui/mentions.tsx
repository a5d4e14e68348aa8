import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { useQuery } from "../data/query.ts";

const MOST_OFFERED = 6;
/** An `@` that starts a word, and what has been typed since. */
const BEFORE_CARET = /(?<![\p{L}\p{N}_/.@-])@([^@\n]{0,40})$/u;

interface Completion {
  /** For the text area, after its other props. */
  props: object;
  list: JSX.Element | null;
}

/** Offers members' names after an `@`. The arrows choose, Enter or Tab takes one, and Escape declines. */
export function useMentions(text: string | undefined, setText: (text: string) => void): Completion {
  const id = useId();
  const [area, setArea] = useState<{ element: HTMLTextAreaElement; caret: number }>();
  const [position, setPosition] = useState(0);
  const typed = area && BEFORE_CARET.exec((text ?? "").slice(Math.max(0, area.caret - 50), area.caret))?.[1];
  const members = useQuery("projects.members", typed === undefined ? null : {}).data?.members ?? [];
  const names = members
    .map(({ name }) => name)
    .filter((name) => name.toLowerCase().startsWith(typed?.toLowerCase() ?? ""))
    .slice(0, MOST_OFFERED);
  const active = Math.min(position, names.length - 1);

  function take(name: string): void {
    if (!area || typed === undefined) return;
    area.element.setRangeText(`${name} `, area.caret - typed.length, area.caret, "end");
    setText(area.element.value);
    area.element.focus();
    setArea(undefined);
  }

  const props = {
    "aria-controls": names.length > 0 ? id : undefined,
    "aria-activedescendant": names.length > 0 ? `${id}-${active}` : undefined,
    onInput({ currentTarget }: Event) {
      const element = currentTarget as HTMLTextAreaElement;
      setText(element.value);
      setArea({ element, caret: element.selectionStart });
      setPosition(0);
    },
    onBlur: () => setArea(undefined),
    onClick: () => setArea(undefined),
    onKeyDown(event: KeyboardEvent) {
      const { key } = event;
      if (names.length === 0 || event.isComposing || event.ctrlKey || event.metaKey || event.shiftKey) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[key];
      if (step) setPosition((active + step + names.length) % names.length);
      else if (key === "Enter" || key === "Tab") take(names[active] as string);
      else if (key === "Escape") setArea(undefined);
      else return;
      event.preventDefault();
      event.stopPropagation();
    },
  };
  const list = (
    <div id={id} class="row wrap mentions" role="listbox" aria-label="Members">
      {names.map((name, index) => (
        <button
          type="button"
          id={`${id}-${index}`}
          role="option"
          class="chip"
          tabIndex={-1}
          aria-selected={index === active}
          onPointerDown={(event) => event.preventDefault()}
          onClick={() => take(name)}
        >
          @{name}
        </button>
      ))}
    </div>
  );
  return { props, list: names.length > 0 ? list : null };
}
