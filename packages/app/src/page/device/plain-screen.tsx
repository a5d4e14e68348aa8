import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}

/** The frame of each screen that stands in place of the board. */
export function PlainScreen({ icon: Icon, title, children }: Props): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  // The address does not change, so only this tells a screen reader that the screen has.
  useLayoutEffect(() => heading.current?.focus(), [title]);
  return (
    <main class="plain-screen">
      <div>
        <span class="empty-mark">
          <Icon />
        </span>
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {children}
      </div>
    </main>
  );
}
