import type { ErrorCode } from "@openmates/sdk";
import { parseCode } from "@openmates/sdk/code-kinds";
import { Input, Submit, useSubmit } from "@openmates/web/app/ui/form.tsx";
import { Button, Note, Problem } from "@openmates/web/app/ui/parts.tsx";
import { CircleCheck, CloudOff, Link2Off, LogIn, ShieldOff, SquarePlus } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { confirmSignOut } from "../device/confirm-sign-out.tsx";
import { needsInstallFirst } from "../device/installing.ts";
import { PlainScreen } from "../device/plain-screen.tsx";
import { callWorker } from "../device/worker.ts";
import { advance } from "./advance.ts";
import { goTo } from "./step.ts";

type Failure = Error & { code?: ErrorCode };
type Described = Awaited<ReturnType<typeof callWorker<"app.link.read">>>;

const DEVICES = ["iPhone", "iPad", "Android", "Firefox", "Chrome", "Safari"];
const FEWEST_PHRASE_WORDS = 12;

export function AnotherLink(): JSX.Element {
  return <Button onClick={() => goTo({ at: "choose" })}>Use another link</Button>;
}

function Unusable({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <PlainScreen icon={Link2Off} title="The app cannot use that">
      <p>{children}</p>
      <AnotherLink />
    </PlainScreen>
  );
}

/** What to do with text that is not a link's code. */
function whatInstead(text: string): ComponentChildren {
  const kind = parseCode(text)?.kind;
  if (kind === "token") return "That is a token, for CI or a container. Keep it out of web pages, and ask for a link.";
  if (kind) {
    return (
      <>
        That code is for a computer, where <code>openmates {kind === "pairing" ? "login" : "projects join"}</code> takes
        it. The app has not used it. For a browser, take the link or the QR code that was shown beside it.
      </>
    );
  }
  return text.trim().split(/\s+/).length >= FEWEST_PHRASE_WORDS
    ? "That is not a link. If it is your recovery phrase, never give it to a web page: the app does not ask for it, and has not kept it."
    : "That is not a link to a project. Copy all of the link, with the part after the #.";
}

function InstallFirst({ code, onSkip }: { code: string; onSkip(): void }): JSX.Element {
  const [copied, setCopied] = useState<boolean>();
  const link = `${location.origin}${location.pathname}#${code}`;
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(link).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  return (
    <PlainScreen icon={SquarePlus} title="Install the app first">
      <p>The installed app cannot see what this browser holds, and a link works only once.</p>
      <ol>
        <li>Copy the link.</li>
        <li>Tap Share, then Add to Home Screen.</li>
        <li>Open the app, and paste the link or scan the QR code there.</li>
      </ol>
      <Button class="primary" onClick={copy}>
        Copy the link
      </Button>
      <Note tone="good" icon={CircleCheck} text={copied && "Copied."} />
      {copied === false && <Input label="Copy it from here" value={link} readOnly />}
      <Button class="ghost" onClick={onSkip}>
        Use this browser instead
      </Button>
    </PlainScreen>
  );
}

interface AnswerProps extends Described {
  code: string;
  isNew: boolean;
  children: ComponentChildren;
}

function Answer({ code, kind, relay, name, isNew, children }: AnswerProps): JSX.Element {
  const isPairing = kind === "pairing";
  const [typed, setTyped] = useState(isPairing ? DEVICES.find((word) => navigator.userAgent.includes(word)) : name);
  const [failure, setFailure] = useState<Failure>();
  const [handlers, busy] = useSubmit(async () => {
    // Otherwise a browser may drop the key when it is short of space. Some ask the user, so this needs the tap.
    navigator.storage?.persist().catch(() => {});
    await callWorker("app.link.answer", { code, name: typed ?? "" }).then(advance, (error: Failure) =>
      error.code === "NOT_FOUND" ? goTo({ at: "spent" }) : setFailure(error),
    );
  });
  const host = <strong>{new URL(relay).host}</strong>;

  if (failure?.code === "ALREADY_EXISTS") {
    return (
      <PlainScreen icon={CircleCheck} title="You are in already">
        <p>This browser needs no second link. It has not used this one up.</p>
        {children}
      </PlainScreen>
    );
  }
  if (!isNew && (failure?.code === "FORBIDDEN" || failure?.code === "INVALID_STATE")) {
    return (
      <PlainScreen icon={ShieldOff} title="Sign out first">
        <p>
          {failure.code === "FORBIDDEN" ? "This browser's key was removed." : "This browser is in another account."} The
          app keeps the link, so you can go on with it afterwards.
        </p>
        <Button class="primary" onClick={confirmSignOut}>
          Sign out and erase
        </Button>
        {children}
      </PlainScreen>
    );
  }
  if (failure?.code === "RELAY_UNREACHABLE") {
    return (
      <PlainScreen icon={CloudOff} title="The relay is out of reach">
        <p>The link leads to {host}, which did not answer. Check your connection, and any VPN that your team uses.</p>
        <p>{failure.message}</p>
        <form {...handlers}>
          <Submit class="primary" busy={busy} label={busy ? "Trying…" : "Try again"} />
        </form>
        {children}
      </PlainScreen>
    );
  }
  const action = isPairing ? "Pair" : "Join";
  return (
    <PlainScreen icon={LogIn} title={isPairing ? "Pair this browser" : "You are invited"}>
      {isPairing ? (
        <p>This link makes the browser one of your devices, through {host}. Go on only if you made it yourself.</p>
      ) : (
        <p>This link leads to an encrypted project on {host}. You see its name once you are in.</p>
      )}
      <form {...handlers}>
        <Input
          label={isPairing ? "A name for this device" : "Your name"}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          autocomplete={isPairing ? "off" : "name"}
          maxLength={100}
          required
        />
        <Problem error={failure && { message: failure.message }} />
        <Submit class="primary" busy={busy} label={busy ? `${action}ing…` : action} />
      </form>
      {children}
    </PlainScreen>
  );
}

interface LinkProps {
  text: string;
  /** It came in the address, and was not pasted or scanned. */
  opened?: boolean;
  isNew: boolean;
  children: ComponentChildren;
}

/** Says where a link leads. Nothing is sent before the tap, so a preview of the link spends nothing. */
export function Link({ text, opened, isNew, children }: LinkProps): JSX.Element | null {
  const parsed = parseCode(text);
  const code = parsed?.browser ? parsed.code : undefined;
  const [link, setLink] = useState<Described | Error>();
  const [installFirst, setInstallFirst] = useState(opened && isNew && needsInstallFirst());
  useEffect(() => {
    if (code) callWorker("app.link.read", { code }).then(setLink, setLink);
  }, [code]);
  if (!code) return <Unusable>{whatInstead(text)}</Unusable>;
  if (link instanceof Error) return <Unusable>{link.message}</Unusable>;
  if (!link) return null;
  if (installFirst) return <InstallFirst code={code} onSkip={() => setInstallFirst(false)} />;
  return (
    <Answer {...link} code={code} isNew={isNew}>
      {children}
    </Answer>
  );
}
