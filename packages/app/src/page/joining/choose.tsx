import { route } from "@openmates/web/app/data/route.ts";
import { Input, Submit } from "@openmates/web/app/ui/form.tsx";
import { Button, Note } from "@openmates/web/app/ui/parts.tsx";
import { KeyRound, LogIn, ScanLine } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { needsInstallFirst } from "../device/installing.ts";
import { PlainScreen } from "../device/plain-screen.tsx";
import { hadJoined } from "../device/signing-out.ts";
import { Scanner } from "./scanner.tsx";
import { goTo } from "./step.ts";

export function WhereLinksComeFrom(): JSX.Element {
  return (
    <p>
      An owner makes a link with <code>openmates projects invite</code>. For your own projects, run{" "}
      <code>openmates devices pair</code> on your computer.
    </p>
  );
}

function ScanOrPaste(): JSX.Element {
  const [scanning, setScanning] = useState(false);
  const [trouble, setTrouble] = useState<string>();
  const take = (text: string): void => goTo({ at: "link", text });
  function paste(event: SubmitEvent): void {
    event.preventDefault();
    take(String(new FormData(event.currentTarget as HTMLFormElement).get("link")));
  }
  function stop(reason?: string): void {
    setScanning(false);
    setTrouble(reason);
  }
  return (
    <>
      {scanning && <Scanner onText={take} onError={stop} />}
      <Button class={scanning ? "" : "primary"} icon={ScanLine} onClick={() => (scanning ? stop() : setScanning(true))}>
        {scanning ? "Stop scanning" : "Scan a QR code"}
      </Button>
      <Note tone="warn" text={!scanning && trouble} />
      <form onSubmit={paste}>
        <Input
          label="Or paste a link"
          name="link"
          required
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
        />
        <Submit label="Continue" />
      </form>
    </>
  );
}

/** Asks for a link. A browser that has no project, and yet comes to a project's address, may have lost its storage. */
export function Choose({ isNew, children }: { isNew: boolean; children: ComponentChildren }): JSX.Element {
  if (isNew && (hadJoined() || route.value.project)) {
    return (
      <PlainScreen icon={KeyRound} title="This browser has no key">
        <p>
          If you used the app here before, its storage has been cleared. All that it had sent is safe, and a new link
          brings it back.
        </p>
        <p>
          Run <code>openmates devices pair</code> on your computer. If you have none, ask an owner for a link to your
          old seat: <code>openmates projects invite --replace NAME</code>.
        </p>
        <ScanOrPaste />
      </PlainScreen>
    );
  }
  return (
    <PlainScreen icon={LogIn} title="Join a project">
      <WhereLinksComeFrom />
      <Note
        tone="note"
        text={
          isNew &&
          needsInstallFirst() &&
          "First tap Share, then Add to Home Screen, and join from there. The installed app cannot see what this browser holds."
        }
      />
      <ScanOrPaste />
      {children}
    </PlainScreen>
  );
}
