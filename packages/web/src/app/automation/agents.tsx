import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { isOwner } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { confirm } from "../ui/dialog.tsx";
import { Entry } from "../ui/entry.tsx";
import { Message } from "../ui/message.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Note, Problem, Section } from "../ui/parts.tsx";
import { LimitsForm } from "./limits.tsx";

const STATUS_POLL_MS = 5000;

const CONFINEMENT = {
  sandbox: "Works in its own sandbox.",
  files: "Works in a sandbox that guards your files, with the network open.",
  prompts: "Has no sandbox, only its permission prompts.",
  none: "Has no sandbox and asks nothing: it can do all that you can.",
  cloud: "Works on Cursor's machines, which get the task's text in the clear.",
};

async function switchCloud(on: boolean): Promise<void> {
  const text = "Any member with a key can then send this project's tasks to Cursor, which reads them in the clear.";
  if (on && !(await confirm({ title: "Turn on Cursor Cloud?", text, action: "Turn on" }))) return;
  await act(on ? "agents.enable" : "agents.disable", { agent: "cursor_cloud" });
}

export function Agents(): JSX.Element {
  const agents = useQuery("agents.list", {}, { lazy: true });
  const { data, error } = useQuery("runner.status", {}, { every: STATUS_POLL_MS });
  const holding = data?.computers.find(({ is_this_computer }) => is_this_computer)?.holding;
  if (!can("agents.list")) return <NeedsComputer operation="agents.list" to="run agents, and to set their limits" />;
  return (
    <>
      <Problem error={agents.error ?? error} />
      <Section title="On this computer">
        <ul class="rows">
          {agents.data?.agents.map(({ agent, name, problem, next, confinement, enabled }) => (
            <Entry
              key={agent}
              title={name}
              note={
                <>
                  {CONFINEMENT[confinement]}{" "}
                  <Message text={problem} next={agent === "cursor_cloud" && !enabled ? null : next} />
                </>
              }
            >
              <span class={problem ? "chip" : "chip good"}>{problem ? "Not ready" : "Ready"}</span>
              {agent === "cursor_cloud" && isOwner.value && (
                <Button class="small" onClick={() => switchCloud(!enabled)}>
                  {enabled ? "Turn off" : "Turn on"}
                </Button>
              )}
            </Entry>
          ))}
        </ul>
      </Section>
      {data && (
        <Section title="This computer's limits">
          <Note tone="note" text={holding && `New work waits. ${holding}`} />
          <p class="muted">
            They hold over all projects. {data.runner.tokens_today.toLocaleString()} tokens have been used today.
          </p>
          <LimitsForm limits={data.runner.limits} />
        </Section>
      )}
    </>
  );
}
