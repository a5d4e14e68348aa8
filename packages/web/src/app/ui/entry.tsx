import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";

interface EntryProps {
  /** Stands first, on a tinted square. */
  icon?: LucideIcon;
  title: ComponentChildren;
  note: ComponentChildren;
  /** Keeps the title and the note to one line each. */
  clip?: boolean;
  /** Chips and buttons, after the text. */
  children?: ComponentChildren;
}

/** What an entry holds. Use it alone where the entry is a button or a label. */
export function EntryContent({ icon: Icon, title, note, clip, children }: EntryProps): JSX.Element {
  return (
    <>
      {Icon && <Kind icon={Icon} />}
      <span class="grow">
        <strong class={clip ? "clip" : ""}>{title}</strong>
        <span class={clip ? "muted clip" : "muted"}>{note}</span>
      </span>
      {children}
    </>
  );
}

/** One row of a list. */
export function Entry(props: EntryProps): JSX.Element {
  return (
    <li class="entry">
      <EntryContent {...props} />
    </li>
  );
}

export function Kind({ icon: Icon, tone = "" }: { icon: LucideIcon; tone?: string }): JSX.Element {
  return (
    <span class={`kind ${tone}`}>
      <Icon />
    </span>
  );
}

/** An entry's first line, where it is about a task or a run. */
export function Named({ id, title }: { id?: string | null; title: string }): JSX.Element {
  return (
    <span class="row">
      {id && <span class="task-id">{id}</span>} <strong class="clip">{title}</strong>
    </span>
  );
}
