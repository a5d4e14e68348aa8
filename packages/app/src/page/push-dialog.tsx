import { DialogBody, openDialog } from "@openmates/web/app/ui/dialog.tsx";
import { EntryContent } from "@openmates/web/app/ui/entry.tsx";
import { Button, Note, Problem } from "@openmates/web/app/ui/parts.tsx";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PushStatus } from "../worker/push.ts";
import { callWorker } from "./device/worker.ts";
import { obstacle, renewPush, setForProject, turnOff, turnOn } from "./push-control.ts";

function stateOf({ wanted, on, failure }: PushStatus["projects"][number]): string {
  if (failure) return `${wanted ? "It may not wake you" : "It may still wake you"}. ${failure.message}`;
  return on ? "Wakes you" : "Does not wake you";
}

function Push({ close }: { close(): void }): JSX.Element {
  const [status, setStatus] = useState<PushStatus>();
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);
  async function run(work: Promise<PushStatus>): Promise<void> {
    setError(undefined);
    setBusy(true);
    await work.then(setStatus, async (failure) => {
      setError(failure);
      if (!status) setStatus(await callWorker("app.push.status", {}));
    });
    setBusy(false);
  }
  useEffect(() => void run(renewPush()), []);
  const reason = obstacle();
  const action = status && !reason && (
    <Button
      class={status.on ? "" : "primary"}
      disabled={busy}
      onClick={() => run(status.on ? turnOff() : turnOn(status))}
    >
      {status.on ? "Turn off" : "Turn on"}
    </Button>
  );
  return (
    <DialogBody title="Notifications" close={close} actions={action}>
      <p class="muted">
        Hear of what comes to your inbox, also while the app is closed. The relay learns when you are woken and which
        tasks you snooze or follow, but none of their text.
      </p>
      <Note tone="warn" text={reason} />
      <Problem error={error} />
      {!status && !error && <p class="muted">Checking…</p>}
      {status?.on && !reason && (
        <ul class="rows">
          {status.projects.map((project) => (
            <li key={project.id}>
              <label class="entry">
                <EntryContent title={project.name} note={stateOf(project)} />
                <input
                  type="checkbox"
                  class="switch"
                  checked={project.wanted}
                  disabled={busy}
                  onChange={() => run(setForProject(status, project.id, !project.wanted))}
                />
              </label>
            </li>
          ))}
        </ul>
      )}
    </DialogBody>
  );
}

export function showPush(): Promise<unknown> {
  return openDialog({ label: "Notifications" }, (close) => <Push close={close} />);
}
