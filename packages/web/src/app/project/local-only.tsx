import { Share2 } from "lucide-preact";
import type { JSX } from "preact";
import { Command } from "../ui/message.tsx";
import { Callout } from "../ui/parts.tsx";

/** @param props.goal - Such as "invite someone". */
export function LocalOnly({ goal }: { goal: string }): JSX.Element {
  return (
    <Callout tone="note" icon={Share2}>
      This is stored only on this computer. To {goal}, run <Command name="relay.serve" /> on a machine that both can
      reach, and then here the <Command name="relay.use" /> command that it prints.
    </Callout>
  );
}
