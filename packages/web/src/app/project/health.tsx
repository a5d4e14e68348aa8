import { AI_NAMES } from "@openmates/protocol/vocabulary";
import type { Intent, SyncReport } from "@openmates/sdk";
import { Copy, Laptop, ShieldCheck } from "lucide-preact";
import type { JSX } from "preact";
import { commandFor } from "../data/advice.ts";
import { inBrowser } from "../data/connection.ts";
import { act, useQuery } from "../data/query.ts";
import { useSync } from "../data/sync.ts";
import { copy, showDone } from "../data/toasts.ts";
import { confirmLoss } from "../ui/dialog.tsx";
import { Entry } from "../ui/entry.tsx";
import { ago, counted } from "../ui/format.ts";
import { Command, Message } from "../ui/message.tsx";
import { Button, Callout, IconButton, Problem, Section } from "../ui/parts.tsx";
import { UnsentChange } from "./unsent-change.tsx";

const PRESENCE_POLL_MS = 5000;
/** Of the queued writes, and of the parts of one write. */
const MOST_SHOWN = 20;

async function verify(): Promise<void> {
  const checked = await act("verify", {});
  if (checked) showDone(`Checked all ${checked.entries.toLocaleString()} of the relay's entries. Nothing was altered.`);
}

function Relay({ relay, head, queued }: SyncReport): JSX.Element {
  const { tone, text: state } = useSync();
  const check = (
    <Button class="small" icon={ShieldCheck} onClick={verify}>
      Verify everything
    </Button>
  );
  const builtIn = (
    <>
      Built in, on this computer. To share the project, run: <Command name="relay.serve" />
    </>
  );
  const copyHead = () => copy(head, `the head. Compare it on a computer with: ${commandFor("verify", { head: null })}`);
  return (
    <Section title="Sync" actions={check}>
      <ul class="rows">
        <Entry title="Relay" note={relay === "embedded" ? builtIn : relay}>
          <span class={`chip ${tone}`}>{state}</span>
        </Entry>
        <Entry title="Last verified head" note={<span class="mono clip">{head}</span>}>
          <IconButton icon={Copy} label="Copy the head" onClick={copyHead} />
        </Entry>
        <Entry title="Outbox" note={queued > 0 ? `${counted(queued, "change")} to send` : "Everything has been sent"} />
      </ul>
    </Section>
  );
}

function Rejected({ rejected }: SyncReport): JSX.Element | null {
  async function discard(): Promise<void> {
    const sure = await confirmLoss("Discard these changes?", "Their text is lost.");
    if (sure) await act("sync", { discardRejected: true });
  }
  if (rejected.length === 0) return null;
  const actions = (
    <>
      <Button class="small" onClick={() => act("sync", { retryRejected: true })}>
        Try again
      </Button>
      <Button class="small" onClick={discard}>
        Discard
      </Button>
    </>
  );
  return (
    <Section title="Changes that could not be applied" count={rejected.length} actions={actions}>
      {rejected.map(({ error, intents }) => (
        <Callout tone="warn">
          <Message text={error.message} />
          {intents.slice(0, inBrowser() ? undefined : MOST_SHOWN).map((intent) => (
            <UnsentChange intent={intent as Intent} />
          ))}
          {intents.length > MOST_SHOWN && !inBrowser() && (
            <p>
              And {intents.length - MOST_SHOWN} more. To see them all: <Command name="sync" />
            </p>
          )}
        </Callout>
      ))}
    </Section>
  );
}

function Runners(): JSX.Element {
  const { data, error } = useQuery("runner.status", {}, { lazy: true, every: PRESENCE_POLL_MS });
  return (
    <Section title="Runners" count={data?.computers.length}>
      <Problem error={error} />
      {data?.computers.length === 0 && (
        <p class="muted">
          No computer runs agents for this project. In its repository, run: <Command name="runner.start" />
        </p>
      )}
      <ul class="rows">
        {data?.computers.map(({ computer_id, name, owner, online, last_seen, agents, open_runs }) => (
          <Entry
            key={computer_id}
            icon={Laptop}
            title={name}
            note={[owner, ...agents.map((ai) => AI_NAMES[ai]), counted(open_runs, "open run")].join(" · ")}
            clip
          >
            <span class={`chip ${online ? "good" : ""}`}>
              {online ? "Online" : last_seen ? `Seen ${ago(last_seen)}` : "Offline"}
            </span>
          </Entry>
        ))}
      </ul>
    </Section>
  );
}

function Queued({ queued }: SyncReport): JSX.Element | null {
  const { data: writes = [] } = useQuery("outbox.read", queued > 0 ? { limit: MOST_SHOWN } : null);
  if (queued === 0) return null;
  return (
    <Section title="Not sent yet" count={queued}>
      {writes.map(({ intents }) => (
        <div class="panel stack">
          {intents.slice(0, MOST_SHOWN).map((intent) => (
            <UnsentChange intent={intent as Intent} />
          ))}
          {intents.length > MOST_SHOWN && <p class="muted">And {intents.length - MOST_SHOWN} more.</p>}
        </div>
      ))}
      {queued > MOST_SHOWN && <p class="muted">And {counted(queued - MOST_SHOWN, "later change")}.</p>}
    </Section>
  );
}

export function Health(): JSX.Element {
  const { data, error } = useQuery("projects.health", {});
  return (
    <>
      <Problem error={error} />
      {data && <Rejected {...data} />}
      {data && <Queued {...data} />}
      {data && <Relay {...data} />}
      <Runners />
    </>
  );
}
