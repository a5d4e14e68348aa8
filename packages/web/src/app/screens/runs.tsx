import { isOpen, LISTED_STATES, STATE_NAMES } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { AI_NAMES, RUNNABLE_AIS } from "@openmates/protocol/vocabulary";
import { Activity, Bot, CircleDashed, type LucideIcon, Play, UserRound } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { someOf } from "../../shared/some-of.ts";
import { can } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { params, setParams } from "../data/route.ts";
import { showDone } from "../data/toasts.ts";
import { RunList } from "../runs/row.tsx";
import { sendToComputer } from "../runs/send.tsx";
import { RUN_POLL_MS } from "../runs/watched.ts";
import { pickTask } from "../tasks/pickers.tsx";
import { confirmLoss } from "../ui/dialog.tsx";
import { counted, inWords } from "../ui/format.ts";
import { Command } from "../ui/message.tsx";
import { Button, Content, Empty, More, Page, Problem } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";
import { FilterButton, SearchBox } from "../ui/toolbar.tsx";

const FIRST_RUNS = 50;
const STATES = LISTED_STATES.map((state): [string, string] => [
  state,
  inWords(state === "interrupted" ? state : STATE_NAMES[state]),
]);

type ChoiceProps = { icon: LucideIcon; name: string; param: string; choices: [value: string, label: string][] };

function Choice({ icon, name, param, choices }: ChoiceProps): JSX.Element {
  const chosen = params.value.get(param);
  async function choose(anchor: Element): Promise<void> {
    const useOptions = () => choices.map(([value, label]) => ({ value, label, checked: value === chosen }));
    const value = await pick({ label: name, anchor, useOptions });
    if (value) setParams({ [param]: value === chosen ? "" : value });
  }
  const labels = choices.filter(([value]) => value === chosen).map(([, label]) => label);
  return <FilterButton icon={icon} name={name} chosen={labels} choose={choose} />;
}

async function start(anchor: Element): Promise<void> {
  const task = await pickTask(anchor, "The task to run");
  if (task) await sendToComputer([task]);
}

async function clear(shown: Run[]): Promise<void> {
  const names = someOf(shown.map((run) => run.display_id ?? run.short_id));
  const text = `This erases ${names} for good, with the output. Other runs, tasks and comments stay.`;
  if (!(await confirmLoss(`Clear the ${counted(shown.length, "run")} shown?`, text))) return;
  const cleared = await act("runs.clear", { only: shown.map(({ run_id }) => run_id), confirm: true });
  if (!cleared) return;
  const rest = cleared.deleted < shown.length ? " The rest hold work that is not merged, or is in the trash." : "";
  showDone(`Erased ${counted(cleared.deleted, "run")}.${rest}`);
}

export default function Runs(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_RUNS);
  const given = (name: string): string | undefined => params.value.get(name) ?? undefined;
  const filter = { search: given("q"), state: given("state"), agent: given("agent"), by: given("by") };
  const { data, error } = useQuery("runs.list", { ...filter, limit }, { keep: true, every: RUN_POLL_MS });
  const { members = [] } = useQuery("projects.members", {}, { lazy: true }).data ?? {};
  const runs = data?.runs ?? [];
  const [open, ended] = [runs.filter(({ state }) => isOpen(state)), runs.filter(({ state }) => !isOpen(state))];
  const people = members.map(({ account_id, name }): [string, string] => [account_id.slice(0, 16), name]);
  const clearing = canWrite.value && can("runs.clear") && (
    <Button class="small ghost" onClick={() => clear(ended)}>
      Clear
    </Button>
  );
  const actions = canWrite.value && (
    <Button class="small primary" icon={Play} onClick={start}>
      Run a task
    </Button>
  );
  return (
    <Page title="Runs" actions={actions} fill>
      <div class="row toolbar">
        <SearchBox label="Search runs" />
        <Choice icon={CircleDashed} name="State" param="state" choices={STATES} />
        <Choice icon={Bot} name="Agent" param="agent" choices={RUNNABLE_AIS.map((ai) => [ai, AI_NAMES[ai]])} />
        <Choice icon={UserRound} name="Run by" param="by" choices={people} />
      </div>
      <Content>
        <Problem error={error} />
        <RunList title="Now" runs={open} count={open.length} />
        <RunList title="History" runs={ended} count={ended.length} actions={clearing} />
        <More when={data && !data.complete} onClick={() => setLimit(limit * 3)} />
        {data && runs.length === 0 && (
          <Empty icon={Activity} title={Object.values(filter).some(Boolean) ? "No runs match" : "No runs yet"}>
            Run <Command name="runner.start" /> in a repository, then send it a task. Codex or Claude Code works on it
            there, and you watch and steer from here.
          </Empty>
        )}
      </Content>
    </Page>
  );
}
