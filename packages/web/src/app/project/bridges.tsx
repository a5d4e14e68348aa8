import type { BridgeInfo } from "@openmates/host/public";
import type { Status } from "@openmates/protocol/vocabulary";
import { Cable, RefreshCw } from "lucide-preact";
import type { JSX } from "preact";
import { project } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { Entry } from "../ui/entry.tsx";
import { ago, counted, inWords } from "../ui/format.ts";
import { Command, Message } from "../ui/message.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Callout, Empty, Problem, Section } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";

const POLL_MS = 5000;
const MOST_PROBLEMS = 50;

function stateOf({ health, running, problems }: BridgeInfo): [tone: string, text: string] {
  if (health === "resting") return ["", "Resting while archived"];
  if (health === "failing") return ["bad", "Failing"];
  if (health === "troubled") return ["warn", `${counted(problems.length, "card")} out of step`];
  if (!running) return ["", "Not running"];
  return ["good", health === "new" ? "First sync" : "In step"];
}

function trustOf({ trusted: { all, authors } }: BridgeInfo): string {
  if (all) return "Reaches agents without approval";
  return `Waits for approval${authors.length > 0 ? `, except from ${counted(authors.length, "author")}` : ""}`;
}

function Bridge(bridge: BridgeInfo): JSX.Element {
  const { name, service, source, last_sync_at, error, problems, running } = bridge;
  const [tone, state] = stateOf(bridge);
  const facts = {
    Statuses: Object.entries(bridge.statuses)
      .map(([status, there]) => `${there} → ${STATUS_NAMES[status as Status]}`)
      .join(" · "),
    "Its text": trustOf(bridge),
    "A move to Done": bridge.may_approve ? "Approves and merges submitted work" : "Does not approve submitted work",
  };
  const sync = (
    <Button class="small" icon={RefreshCw} label={`Sync ${name} now`} onClick={() => act("bridges.sync", { name })}>
      Sync
    </Button>
  );
  return (
    <Section title={name} actions={sync}>
      <Problem error={error} />
      {problems.slice(0, MOST_PROBLEMS).map(({ card, message }) => (
        <Callout key={card} tone="warn">
          <strong>{card}</strong> <Message text={message} />
        </Callout>
      ))}
      <ul class="rows">
        <li class="entry">
          <span class="grow">
            <strong class="clip">
              {source} in {inWords(service)}
            </strong>
            <span class="muted">
              {last_sync_at ? `Synced ${ago(last_sync_at)}` : "Not synced yet"}
              {!running && bridge.health !== "resting" && (
                <>
                  . To keep it in step, run: <Command name="runner.start" />
                </>
              )}
            </span>
          </span>
          <span class={`chip ${tone}`}>{state}</span>
        </li>
        {Object.entries(facts).map(([label, text]) => (
          <Entry key={label} title={label} note={text} />
        ))}
      </ul>
    </Section>
  );
}

export function Bridges(): JSX.Element {
  const { data, error } = useQuery("bridges.list", {}, { lazy: true, every: POLL_MS });
  const bridges = data?.bridges.filter(({ project_id }) => project_id === project.value?.project_id);
  return (
    <>
      <Problem error={error} />
      <NeedsComputer operation="bridges.list" to="keep tasks in step with Linear or Notion" />
      {bridges?.map((bridge) => (
        <Bridge key={bridge.name} {...bridge} />
      ))}
      {bridges?.length === 0 && (
        <Empty icon={Cable} title="No bridge on this computer">
          To drive agents from Linear or Notion, run <Command name="bridges.add" input={{ service: "linear" }} /> or{" "}
          <Command name="bridges.add" input={{ service: "notion" }} />.
        </Empty>
      )}
    </>
  );
}
