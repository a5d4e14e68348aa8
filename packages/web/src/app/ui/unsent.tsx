import type { JSX } from "preact";
import { discard, draftsOf } from "../data/drafts.ts";
import { copy } from "../data/toasts.ts";
import { Button, Callout } from "./parts.tsx";

/** Shows unsent text whose input field has gone, as when someone else deleted the task or ended the run. */
export function Unsent({ id }: { id: string }): JSX.Element[] {
  return draftsOf(id).map(({ text, kept }) => {
    const actions = (
      <>
        <Button class="small" onClick={() => copy(text, "your text")}>
          Copy
        </Button>
        <Button class="small" onClick={() => discard(kept)}>
          Discard
        </Button>
      </>
    );
    return (
      <Callout key={kept} tone="warn" actions={actions}>
        <strong>This was not sent.</strong>
        <pre>{text}</pre>
      </Callout>
    );
  });
}
