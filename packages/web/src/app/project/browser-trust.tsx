import type { Run } from "@openmates/automation/types";
import { Smartphone } from "lucide-preact";
import type { JSX } from "preact";
import { commandFor } from "../data/advice.ts";
import { act } from "../data/query.ts";
import { openDialog } from "../ui/dialog.tsx";
import { Button, Callout } from "../ui/parts.tsx";

/** Asks whether this computer should take orders from a browser. */
export function askToTrust(device: string, question: string): void {
  void openDialog({ label: question }, (close) => {
    const answer = async (name: "runner.trust" | "runner.untrust") => (await act(name, { device })) && close();
    return (
      <div class="dialog-body">
        <h2>{question}</h2>
        <p>
          A trusted browser can start agents on this computer, answer them and approve their work, as far as its owner
          can. So can whoever serves the app to it. Its id starts with <span class="mono">{device.slice(0, 8)}</span>.
        </p>
        <footer>
          <Button class="ghost" onClick={() => close()}>
            Later
          </Button>
          <Button onClick={() => answer("runner.untrust")}>Do not trust</Button>
          <Button onClick={() => answer("runner.trust")}>Trust</Button>
        </footer>
      </div>
    );
  });
}

/** Tells a browser that a run's computer will not act on its word. */
export function UntrustedHere({ run }: { run: Run | null | undefined }): JSX.Element | null {
  if (!run?.untrusted_browser) return null;
  return (
    <Callout tone="warn" icon={Smartphone}>
      {run.computer.name} does not trust this browser yet, so what you write or approve here waits for{" "}
      {run.computer.owner} there. On that computer, run{" "}
      <code>{commandFor("runner.trust", { device: run.untrusted_browser.slice(0, 8) })}</code>.
    </Callout>
  );
}
