import { Laptop } from "lucide-preact";
import type { JSX } from "preact";
import { can, type Name } from "../data/connection.ts";
import { Callout } from "./parts.tsx";

/**
 * Stands where controls have been left out. It is nothing where `operation` can be done.
 * @param props.to - Such as "invite someone".
 */
export function NeedsComputer({ operation, to }: { operation: Name; to: string }): JSX.Element | null {
  if (can(operation)) return null;
  return (
    <Callout tone="note" icon={Laptop}>
      It takes a computer to {to}. There, <code>openmates ui</code> opens this board with all of its controls.
    </Callout>
  );
}
