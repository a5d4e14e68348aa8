import type { Schedule, ScheduleResult } from "@openmates/automation/types";
import { Copy } from "lucide-preact";
import type { JSX } from "preact";
import { thisDevice } from "../data/connection.ts";
import { act } from "../data/query.ts";
import { copy } from "../data/toasts.ts";
import { askForm, DialogBody, openDialog } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";
import { Button, Note } from "../ui/parts.tsx";

export function waitingText({ waiting }: Schedule): string | undefined {
  return waiting ? `${waiting} ${waiting === 1 ? "delivery" : "deliveries"} waiting` : undefined;
}

/** Who turns a webhook's deliveries into tasks, and how many wait for that. */
export function Receivers({ schedule }: { schedule: Schedule }): JSX.Element {
  const { receivers, receives_here: here, runs } = schedule;
  const waiting = waitingText(schedule);
  return (
    <>
      <p>
        Received by {receivers.join(", ") || "nobody"}
        {here ? "" : `, and not on ${thisDevice()}`}. A delivery becomes a task{" "}
        {runs ? "while a receiver's runner is up." : "once a receiver has the board open or runs a command."}
      </p>
      <Note tone="warn" text={waiting && `${waiting} on the relay, for up to 7 days.`} />
    </>
  );
}

export async function replaceSecret({ schedule_id: id }: Schedule): Promise<void> {
  const form = {
    title: "Replace the secret?",
    text: "Deliveries that are signed with the old one start nothing from then on.",
    fields: (
      <Input label="The sender's secret, if it issues its own" name="secret" type="password" autocomplete="off" />
    ),
    action: "Replace",
    danger: true,
  };
  const saved = await askForm(form, ({ secret }) => act("schedules.rotate", { id, secret: secret || undefined }));
  if (saved) void showSecret(saved);
}

export function showSecret({ schedule, webhook }: ScheduleResult): Promise<unknown> | undefined {
  if (!webhook) return undefined;
  const parts = { URL: webhook.url, secret: webhook.secret, "test command": webhook.curl };
  return openDialog({ label: "The webhook" }, (close) => (
    <DialogBody title="The webhook" close={close} closeLabel="Done">
      <p class="muted">
        Give the sender its URL and secret. The secret is not shown again. If the sender issues its own, enter that
        under New secret.
      </p>
      <Receivers schedule={schedule} />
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
