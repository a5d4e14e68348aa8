import type { JSX } from "preact";
import type { OutputOf } from "../data/connection.ts";
import { isOwner } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { confirm } from "../ui/dialog.tsx";
import { Button, Callout, Field, Problem, Section } from "../ui/parts.tsx";
import { showDone } from "../ui/toasts.tsx";

type Limits = OutputOf<"runner.limits">["limits"];

const CONFINEMENT = {
  sandbox: "Works in its own sandbox.",
  prompts: "Has no sandbox, only its permission prompts.",
  none: "Has no sandbox and asks nothing: it can do all that you can.",
  cloud: "Works on Cursor's machines, which get the task's text in the clear.",
};

const NUMBERS = [
  { field: "runs", shown: "runs", label: "Runs at once" },
  { field: "minutes", shown: "minutes", label: "Minutes for each run" },
  { field: "tokensPerDay", shown: "tokens_per_day", label: "Tokens a day" },
  { field: "chain", shown: "chain", label: "Runs in a row that start runs" },
  { field: "waitHours", shown: "wait_hours", label: "Hours that a question waits" },
] as const;

async function switchCloud(on: boolean): Promise<void> {
  const text = "Any member with a key can then send this project's tasks to Cursor, which reads them in the clear.";
  if (on && !(await confirm({ title: "Turn on Cursor Cloud?", text, action: "Turn on" }))) return;
  await act(on ? "agents.enable" : "agents.disable", { agent: "cursor_cloud" });
}

function LimitsForm({ limits }: { limits: Limits }): JSX.Element {
  const quiet = limits.quiet_hours;
  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const numbers = Object.fromEntries(NUMBERS.map(({ field }) => [field, Number(form.get(field))]));
    if (await act("runner.limits", { ...numbers, quietHours: String(form.get("quietHours")) }))
      showDone("Saved the limits.");
  }
  return (
    <form class="inline-form" onSubmit={save}>
      {NUMBERS.map(({ field, shown, label }) => (
        <Field key={field} label={label}>
          <input name={field} type="number" step="any" required defaultValue={limits[shown]} />
        </Field>
      ))}
      <Field label="Quiet hours">
        <input
          name="quietHours"
          placeholder="22:00-07:00"
          defaultValue={quiet ? `${quiet.from}-${quiet.to} ${quiet.time_zone ?? ""}`.trim() : ""}
        />
      </Field>
      <button type="submit" class="button primary">
        Save limits
      </button>
    </form>
  );
}

export function Agents(): JSX.Element {
  const agents = useQuery("agents.list", {}, { lazy: true });
  const { data, error } = useQuery("runner.status", {}, { lazy: true, every: 15_000 });
  const holding = data?.computers.find(({ is_this_computer }) => is_this_computer)?.holding;
  return (
    <>
      <Problem error={agents.error ?? error} />
      <Section title="On this computer">
        <ul class="rows">
          {agents.data?.agents.map(({ agent, name, problem, confinement, enabled }) => (
            <li key={agent} class="entry">
              <span class="grow">
                <strong>{name}</strong>
                <span class="muted">
                  {CONFINEMENT[confinement]} {problem}
                </span>
              </span>
              <span class={problem ? "chip" : "chip good"}>{problem ? "Not ready" : "Ready"}</span>
              {agent === "cursor_cloud" && isOwner.value && (
                <Button class="small" onClick={() => switchCloud(!enabled)}>
                  {enabled ? "Turn off" : "Turn on"}
                </Button>
              )}
            </li>
          ))}
        </ul>
      </Section>
      {data && (
        <Section title="This computer's limits">
          {holding && <Callout tone="note">New work waits. {holding}</Callout>}
          <p class="muted">
            They hold over all projects. {data.runner.tokens_today.toLocaleString()} tokens have been used today.
          </p>
          <LimitsForm key={JSON.stringify(data.runner.limits)} limits={data.runner.limits} />
        </Section>
      )}
    </>
  );
}
