import { Check } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isNarrow } from "../phone/screen.ts";
import { type Close, openDialog } from "./dialog.tsx";
import { keyName } from "./keys.ts";

export interface Option<Value> {
  value: Value;
  label: string;
  icon?: ComponentChildren;
  hint?: ComponentChildren;
  checked?: boolean;
  /** Shown whatever is typed, as search results are. */
  always?: boolean;
}

export interface PickerOptions<Value> {
  label: string;
  anchor?: Element | null;
  /** Called as a component is, so it may use `useQuery`. */
  useOptions(typed: string): Option<Value>[];
}

const MOST_SHOWN = 60;

function matching<Value>(options: Option<Value>[], typed: string): Option<Value>[] {
  const words = typed.toLowerCase().split(/\s+/);
  // Enter takes the first, so an option that is just what was typed goes before those that only contain it.
  const isExact = ({ label }: Option<Value>): number => Number(label.toLowerCase() === typed.trim().toLowerCase());
  return options
    .filter(({ label, always }) => always || words.every((word) => label.toLowerCase().includes(word)))
    .sort((a, b) => isExact(b) - isExact(a))
    .slice(0, MOST_SHOWN);
}

function Picker<Value>(props: PickerOptions<Value> & { close: Close<Value> }): JSX.Element {
  const { label, anchor, useOptions, close } = props;
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState("");
  const [position, setPosition] = useState(0);
  const options = matching(useOptions(typed.trim()), typed);
  const active = Math.min(position, options.length - 1);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = keyName(event) === "Enter" && options[active];
    if (step) setPosition((active + step + options.length) % options.length || 0);
    if (chosen) close(chosen.value);
    if (step || chosen) event.preventDefault();
  }

  return (
    <div class="picker">
      {isNarrow.value && <h2>{label}</h2>}
      <input
        role="combobox"
        aria-label={label}
        aria-expanded={options.length > 0}
        aria-controls={id}
        aria-activedescendant={active < 0 ? undefined : `${id}-${active}`}
        placeholder={isNarrow.value ? "Type…" : `${label}…`}
        value={typed}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          setPosition(0);
        }}
      />
      <div ref={list} id={id} role="listbox" aria-label={label} hidden={options.length === 0}>
        {options.map((option, index) => (
          <button
            type="button"
            id={`${id}-${index}`}
            role="option"
            class="row"
            tabIndex={-1}
            aria-selected={index === active}
            onPointerMove={() => setPosition(index)}
            onClick={() => close(option.value)}
          >
            {option.icon}
            <span class="grow clip">{option.label}</span>
            {option.hint && <span class="row hint">{option.hint}</span>}
            {option.checked && <Check role="img" aria-label="chosen" />}
          </button>
        ))}
      </div>
      {options.length === 0 && <p class="muted">{typed ? "Nothing matches." : "Type to search."}</p>}
      {isNarrow.value && (
        <footer>
          {/* A menu takes the focus here, so that no keyboard comes up over its options. */}
          <button type="button" class="button" autofocus={!!anchor} onClick={() => close()}>
            Cancel
          </button>
        </footer>
      )}
    </div>
  );
}

/** A menu that can be searched. With no anchor it opens in the middle, as the command palette does. */
export function pick<Value>(options: PickerOptions<Value>): Promise<Value | undefined> {
  const { label, anchor } = options;
  const kind = anchor ? "menu" : "palette";
  return openDialog<Value>({ label, anchor, kind }, (close) => <Picker {...options} close={close} />);
}

/** A menu of things to do. */
export async function menu(options: PickerOptions<() => unknown>): Promise<void> {
  await (await pick(options))?.();
}
