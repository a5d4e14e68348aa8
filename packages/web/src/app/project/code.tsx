import { Copy, Link } from "lucide-preact";
import { copy, showError } from "../data/toasts.ts";
import { DialogBody, openDialog } from "../ui/dialog.tsx";
import { dayAndTime } from "../ui/format.ts";
import { Button } from "../ui/parts.tsx";

interface Code {
  title: string;
  command: string;
  /** The same for a browser, if the project has an app. */
  link: string | null;
  /** What the link's host can then read. */
  reach: string;
  expires: number;
  /** What the user must still do after sending it. */
  next?: string;
  /** Admits whoever answers, and resolves once the code is used or has ended. */
  wait(signal: AbortSignal): Promise<unknown>;
}

/** Shows an invitation or a pairing code, which can be seen only this once. */
export async function showCode({ title, command, link, reach, expires, next, wait }: Code): Promise<void> {
  const qr = link && (await import("./qr.tsx"));
  const waiting = new AbortController();
  await openDialog({ label: title }, (close) => {
    wait(waiting.signal).then(
      () => close(),
      (error) => waiting.signal.aborted || showError(error),
    );
    const actions = (
      <>
        {link && (
          <Button class="primary" icon={Link} onClick={() => copy(link, "the link")}>
            Copy the link
          </Button>
        )}
        <Button class={link ? undefined : "primary"} icon={Copy} onClick={() => copy(command, "the command")}>
          {link ? "Copy the command" : "Copy"}
        </Button>
      </>
    );
    return (
      <DialogBody title={title} close={close} closeLabel="Done" actions={actions}>
        <p class="muted">Send this privately. It works once, until {dayAndTime(expires)}, and is not shown again.</p>
        {qr && (
          <>
            <qr.QrCode text={link} />
            <p>
              On a phone or in a browser, scan this or open the link. Whoever runs <strong>{new URL(link).host}</strong>{" "}
              can then read {reach}. On a computer, run the command.
            </p>
            <input
              class="mono"
              readOnly
              aria-label="The link"
              value={link}
              onFocus={({ currentTarget }) => currentTarget.select()}
            />
          </>
        )}
        <pre class="code">{command}</pre>
        <p class="muted">{next ?? "Whoever answers while this is open is let in. Later, admit them under Members."}</p>
      </DialogBody>
    );
  });
  waiting.abort();
}
