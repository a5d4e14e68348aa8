import type { ScheduleResult } from "@openmates/automation/types";
import { Copy } from "lucide-preact";
import { copy } from "../data/toasts.ts";
import { DialogBody, openDialog } from "../ui/dialog.tsx";
import { Button } from "../ui/parts.tsx";

export function showSecret({ webhook }: ScheduleResult): Promise<unknown> | undefined {
  if (!webhook) return undefined;
  const parts = { URL: webhook.url, secret: webhook.secret, "test command": webhook.curl };
  return openDialog({ label: "The webhook" }, (close) => (
    <DialogBody title="The webhook" close={close} closeLabel="Done">
      <p class="muted">
        Give the sender its URL and secret. The secret is not shown again. A runner turns deliveries into tasks.
      </p>
      {Object.entries(parts).map(([name, text]) => (
        <div key={name} class="stack">
          <pre class="code">{text}</pre>
          <Button class="small" icon={Copy} onClick={() => copy(text, `the ${name}`)}>
            Copy the {name}
          </Button>
        </div>
      ))}
    </DialogBody>
  ));
}
