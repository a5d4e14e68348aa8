import { Button } from "@openmates/web/app/ui/parts.tsx";
import { FolderX, Link2Off } from "lucide-preact";
import type { JSX } from "preact";
import { confirmSignOut } from "../device/confirm-sign-out.tsx";
import { PlainScreen } from "../device/plain-screen.tsx";
import { status } from "../device/status.ts";
import { Choose, WhereLinksComeFrom } from "./choose.tsx";
import { AnotherLink, Link } from "./link.tsx";
import { goTo, step } from "./step.ts";
import { Waiting } from "./waiting.tsx";

function NoProjects(): JSX.Element {
  return (
    <PlainScreen icon={FolderX} title="This browser has no project yet">
      <p>
        It is one of your devices. To give it a project, run <code>openmates devices allow NAME PROJECT</code> on your
        computer.
      </p>
      <AnotherLink />
      <Button onClick={confirmSignOut}>Sign out</Button>
    </PlainScreen>
  );
}

export function Joining(): JSX.Element {
  const { projects = [], waitingFor, isPaired } = status.value ?? {};
  const isNew = projects.length === 0 && !isPaired;
  const shown = step.value ?? (waitingFor ? ({ at: "waiting", log: waitingFor } as const) : undefined);
  const back = !isNew && (
    <Button class="ghost" onClick={() => goTo(undefined)}>
      Back to the board
    </Button>
  );
  switch (shown?.at) {
    case "link":
      return (
        <Link key={shown} {...shown} isNew={isNew}>
          {back}
        </Link>
      );
    case "waiting":
      return <Waiting log={shown.log}>{back || <AnotherLink />}</Waiting>;
    case "spent":
      return (
        <PlainScreen icon={Link2Off} title="This link no longer works">
          <p>{shown.reason ?? "It has been used, has expired, or was withdrawn. Ask for a new one."}</p>
          <WhereLinksComeFrom />
          <AnotherLink />
          {back}
        </PlainScreen>
      );
    default:
      return !shown && isPaired ? <NoProjects /> : <Choose isNew={isNew}>{back}</Choose>;
  }
}
