import { Copy } from "lucide-preact";
import { copy, showError } from "../data/toasts.ts";
import { DialogBody, openDialog } from "../ui/dialog.tsx";
import { dayAndTime } from "../ui/format.ts";
import { Button } from "../ui/parts.tsx";

interface Code {
  title: string;
  command: string;
  expires: number;
  /** What the user must still do after sending it. */
  next?: string;
  /** Admits whoever answers, and resolves once the code is used or has ended. */
  wait(signal: AbortSignal): Promise<unknown>;
}

/** Shows an invitation or a pairing code, which can be seen only this once. */
export async function showCode({ title, command, expires, next, wait }: Code): Promise<void> {
  const waiting = new AbortController();
  await openDialog({ label: title }, (close) => {
    wait(waiting.signal).then(
      () => close(),
      (error) => waiting.signal.aborted || showError(error),
    );
    const actions = (
      <Button class="primary" icon={Copy} onClick={() => copy(command, "the command")}>
        Copy
      </Button>
    );
    return (
      <DialogBody title={title} close={close} closeLabel="Done" actions={actions}>
        <p class="muted">Send this privately. It works once, until {dayAndTime(expires)}, and is not shown again.</p>
        <pre class="code">{command}</pre>
        <p class="muted">{next ?? "Whoever answers while this is open is let in. Later, admit them under Members."}</p>
      </DialogBody>
    );
  });
  waiting.abort();
}
