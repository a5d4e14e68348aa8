import { type LucideIcon, Search } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { params, setParams } from "../data/route.ts";
import { keyName, useKeys } from "./keys.ts";
import { Button } from "./parts.tsx";

export function SearchBox({ label, onFocus }: { label: string; onFocus?(): void }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  return (
    <label class="row search">
      <Search />
      <input
        ref={input}
        type="search"
        class="bare"
        aria-label={label}
        placeholder={label}
        onFocus={onFocus}
        value={params.value.get("q") ?? ""}
        onInput={({ currentTarget }) => setParams({ q: currentTarget.value })}
        onKeyDown={(event) => {
          if (!["ArrowDown", "Enter"].includes(keyName(event))) return;
          event.preventDefault();
          document.querySelector<HTMLElement>("[data-task]")?.focus();
        }}
      />
      <kbd>/</kbd>
    </label>
  );
}

interface FilterButtonProps {
  icon: LucideIcon;
  name: string;
  chosen?: (string | undefined)[];
  choose(anchor: Element): Promise<unknown>;
}

export function FilterButton({ icon, name, chosen, choose }: FilterButtonProps): JSX.Element {
  return (
    <Button class={`small ${chosen?.length ? "chosen" : "ghost"}`} icon={icon} onClick={choose}>
      {chosen?.length ? `${name}: ${chosen.join(", ")}` : name}
    </Button>
  );
}
