import { type ActiveAi, AI_NAMES, RUNNABLE_AIS } from "@openmates/protocol/vocabulary";
import { type Signal, signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { SkillField } from "../automation/skill-field.tsx";
import { can, type OutputOf } from "../data/connection.ts";
import { act, useQuery } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { Input, Select, type SelectOption } from "../ui/form.tsx";
import { Command } from "../ui/message.tsx";
import { Callout } from "../ui/parts.tsx";
import { type Item, namesOf } from "../ui/vocabulary.ts";
import { watchRun } from "./watched.ts";

type Computer = OutputOf<"runner.status">["computers"][number];

/** Where a browser's work goes unless another computer is chosen: to one of yours, and to one that is up. */
function likeliest(computers: Computer[], you: string | undefined): Computer | undefined {
  const rank = ({ owner, online }: Computer): number => 2 * Number(owner === you) + Number(online);
  return computers.toSorted((a, b) => rank(b) - rank(a))[0];
}

function Destination({ agent, nowhere }: { agent?: ActiveAi; nowhere: Signal<boolean> }): JSX.Element {
  const { computers = [], runner } = useQuery("runner.status", {}).data ?? {};
  const you = useQuery("projects.members", {}, { lazy: true }).data?.members.find((member) => member.you)?.name;
  const [chosen, setOn] = useState<string>();
  const runsHere = can("agents.list");
  const usualPlace = runsHere ? "" : (likeliest(computers, you)?.computer_id ?? "");
  const on = chosen ?? usualPlace;
  const computer = computers.find((own) => (on ? own.computer_id === on : own.is_this_computer));
  const offline = on ? !computer?.online : runner?.running === false;
  const others = computers
    .filter((own) => !own.is_this_computer)
    .map((own): SelectOption => [own.computer_id, `${own.name} (${own.owner}${own.online ? "" : ", offline"})`]);
  const folders = (computer?.folders ?? []).map((folder): SelectOption => [folder, folder]);
  const here = useQuery("agents.list", {}, { lazy: true }).data?.agents;
  // A runner that is up knows best, since its PATH may not be the board's.
  const ready = on || computer?.online ? computer?.agents : here?.filter((own) => own.ready).map((own) => own.agent);
  const isUnready = !!ready && !!agent && !ready.some((ai) => ai === agent);
  const agents = (ready ?? []).map((ai): SelectOption => [ai, AI_NAMES[ai]]);
  const usual: SelectOption = ["", !(isUnready && agents.length > 0) && "The usual one"];
  const hasNoPlace = !runsHere && !!runner && computers.length === 0;
  useLayoutEffect(() => {
    nowhere.value = hasNoPlace;
  }, [hasNoPlace]);
  if (hasNoPlace) {
    return (
      <Callout tone="warn">
        No computer runs agents for this project yet. In its repository, run <Command name="runner.start" />.
      </Callout>
    );
  }
  const places: SelectOption[] = [["", runsHere && "This computer"], ...others];
  return (
    <>
      <div class="fields">
        <Select key={usualPlace} label="Computer" name="on" options={places} initial={on} onChange={setOn} />
        <Select key={on} label="Folder" name="folder" options={[["", "Its usual one"], ...folders]} />
        <Select label="Agent" name="agent" options={[usual, ...agents]} initial={agent} />
        <Input label="Model" name="model" placeholder="The agent's usual one" />
        <SkillField />
      </div>
      {(isUnready || ready?.length === 0) && (
        <Callout tone="warn">
          {agent && agents.length > 0
            ? `${AI_NAMES[agent]} is not ready there, so another agent is chosen.`
            : "No agent is ready there, so only a skill with a script would start."}{" "}
          {!on && here?.find((own) => own.agent === agent)?.problem}
        </Callout>
      )}
      {offline && (
        <Callout tone="warn">
          No runner is up there, so the work will wait for <Command name="runner.start" />.
        </Callout>
      )}
    </>
  );
}

export function sendToComputer(tasks: Item[], agent?: string): Promise<unknown> {
  const text = "An agent works on it in a worktree of its own, and hands the result in for review.";
  const wanted = RUNNABLE_AIS.find((ai) =>
    agent ? ai === agent : tasks.every((task) => task.assignee_identity === ai),
  );
  const unsent = [...tasks];
  const impossible = signal(false);
  const fields = <Destination agent={wanted} nowhere={impossible} />;
  const form = { title: `Run ${namesOf(tasks)}`, text, fields, action: "Send", impossible };
  return askForm(form, async (values) => {
    const choices = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
    for (let task = unsent[0]; task; task = unsent[0]) {
      const sent = await act("tasks.run", { ...choices, id: task.task_id, detach: true });
      if (!sent) return false;
      unsent.shift();
      for (const { run } of [sent].flat()) watchRun(run.run_id);
    }
    return true;
  });
}
