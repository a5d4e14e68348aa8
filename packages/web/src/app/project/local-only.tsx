import { Share2 } from "lucide-preact";
import type { JSX } from "preact";
import { Command } from "../ui/message.tsx";
import { Callout } from "../ui/parts.tsx";

/**
 * @param props.goal - Such as "invite someone".
 * @param props.project - The one project that must move. By default all do.
 */
export function LocalOnly({ goal, project }: { goal: string; project?: string }): JSX.Element {
  return (
    <Callout tone="note" icon={Share2}>
      This is stored only on this computer. To {goal}, run <Command name="relay.serve" /> on a machine that both can
      reach. With what it prints, run here: <Command name="relay.use" input={{ url: null, token: null, project }} />
    </Callout>
  );
}
