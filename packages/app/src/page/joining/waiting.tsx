import { Note } from "@openmates/web/app/ui/parts.tsx";
import { CloudOff, Hourglass } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { PlainScreen } from "../device/plain-screen.tsx";
import { callWorker } from "../device/worker.ts";
import { advance } from "./advance.ts";
import { goTo } from "./step.ts";

const POLL_MS = 700;
const SLOW_MS = 3000;

export function Waiting({ log, children }: { log: string; children: ComponentChildren }): JSX.Element {
  const [confirmation, setConfirmation] = useState<string | null>();
  const [trouble, setTrouble] = useState<string>();
  const [isSlow, setIsSlow] = useState(false);
  useEffect(() => {
    let isShown = true;
    async function look(): Promise<void> {
      if (!isShown) return;
      const slow = setTimeout(setIsSlow, SLOW_MS, true);
      const joining = await callWorker("app.link.follow", { log }).catch((error: Error & { code?: string }) => error);
      clearTimeout(slow);
      setIsSlow(false);
      if (!isShown) return;
      if (joining instanceof Error) {
        if (joining.code === "NOT_FOUND") return goTo({ at: "spent" });
        const isOut = joining.code === "RELAY_UNREACHABLE";
        setTrouble(isOut ? "The relay is out of reach. The app keeps trying." : joining.message);
      } else if (joining.state === "waiting") {
        setTrouble(undefined);
        setConfirmation(joining.confirmation);
      } else return advance(joining);
      setTimeout(look, POLL_MS);
    }
    void look();
    return () => {
      isShown = false;
    };
  }, [log]);
  return (
    <PlainScreen icon={Hourglass} title="Waiting to be let in">
      <p>
        The computer that made the link lets you in: with its next <code>openmates</code> command, or with a click on
        its board. You can close this page and come back.
      </p>
      {confirmation && (
        <>
          <p>If the inviter asks you for a code, give them this one:</p>
          <pre class="confirmation">{confirmation}</pre>
        </>
      )}
      <Note tone="note" icon={Hourglass} text={isSlow && "Fetching from the relay. A large project takes a while."} />
      <Note tone="warn" icon={CloudOff} text={trouble} />
      {children}
    </PlainScreen>
  );
}
