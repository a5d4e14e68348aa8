import { Button, Note, Problem } from "@openmates/web/app/ui/parts.tsx";
import { CircleAlert, LogOut, ShieldOff } from "lucide-preact";
import type { JSX } from "preact";
import { confirmSignOut } from "./confirm-sign-out.tsx";
import { BASE } from "./installing.ts";
import { PlainScreen } from "./plain-screen.tsx";
import { signingOut, signOut, signOutAtOnce } from "./signing-out.ts";

/** @param props.link - The code of a link that was opened before signing out, and is still unused. */
export function SignedOut({ link }: { link?: string }): JSX.Element {
  const { done, stillListed, error } = signingOut.value ?? {};
  function startAgain(): void {
    history.replaceState(null, "", link ? `${BASE}#${link}` : BASE);
    location.reload();
  }
  if (error) {
    return (
      <PlainScreen icon={CircleAlert} title="Signing out did not finish">
        <Problem error={error} />
        <p>Try again, or clear this site's data in the browser's settings.</p>
        <Button onClick={signOut}>Try again</Button>
      </PlainScreen>
    );
  }
  if (!done) {
    return (
      <PlainScreen icon={LogOut} title="Signing out…">
        <p>The app first tells the relay, which takes a while on a slow connection.</p>
        <Button onClick={signOutAtOnce}>Erase without waiting</Button>
      </PlainScreen>
    );
  }
  return (
    <PlainScreen icon={LogOut} title="You are signed out">
      <p>This browser's key and its copy of your tasks are erased.</p>
      <Note
        tone="warn"
        text={
          stillListed &&
          "The relay could not be told, so this browser is still listed. Remove it from your devices on a computer, or tell an owner of the project."
        }
      />
      <Button class="primary" onClick={startAgain}>
        {link ? "Go on with the link" : "Start again"}
      </Button>
    </PlainScreen>
  );
}

export function Removed({ onLink, onRead }: { onLink(): void; onRead(): void }): JSX.Element {
  return (
    <PlainScreen icon={ShieldOff} title="This browser no longer has access">
      <p>It was removed, or you left. It gets nothing new, and can change nothing.</p>
      <p>To come back, erase what it holds, and then get a new link from your computer or from an owner.</p>
      <Button class="primary" onClick={confirmSignOut}>
        Sign out and erase
      </Button>
      <Button onClick={onLink}>Use a new link</Button>
      <Button class="ghost" onClick={onRead}>
        Read the last copy
      </Button>
    </PlainScreen>
  );
}

export function CannotStart({ error }: { error: Error & { code?: string } }): JSX.Element {
  const isDamage = !!error.code && !["NOT_CONFIGURED", "UPGRADE_REQUIRED"].includes(error.code);
  return (
    <PlainScreen icon={CircleAlert} title="The app cannot go on">
      <Problem error={error} />
      <Button class="primary" onClick={() => location.reload()}>
        Reload
      </Button>
      {isDamage && <Button onClick={confirmSignOut}>Sign out and erase</Button>}
    </PlainScreen>
  );
}
