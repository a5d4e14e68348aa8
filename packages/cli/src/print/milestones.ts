import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import type { Colour } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { block, details, line, localTime, paragraphs } from "../terminal/text.ts";

type Milestone = OutputOf<"milestones.create">;
type Amount = Milestone["progress"]["scope"];

const COLOURS: Partial<Record<Milestone["state"], Colour>> = { current: "blue", overdue: "red", closed: "dim" };
const MOST_DAYS = 14;
const BAR_CELLS = 30;

const stateOf = ({ state, pending }: Milestone): string => state + (pending ? " (queued)" : "");

export const taskCount = (tasks: number): string => `${tasks} ${tasks === 1 ? "task" : "tasks"}`;

function amountText({ tasks, estimate }: Amount): string {
  return taskCount(tasks) + (estimate > 0 ? `, estimated at ${estimate}` : "");
}

export function milestoneLine(milestone: Milestone, { out }: Cli): string {
  const { name, state, start_date: start, due_date: due } = milestone;
  const dates = start && due ? `${start} to ${due}` : start ? `from ${start}` : due && `due ${due}`;
  return [out.paint("bold", line(name)), out.paint(COLOURS[state], stateOf(milestone)), dates]
    .filter(Boolean)
    .join("  ");
}

export async function milestonesText({ milestones, closed }: OutputOf<"milestones.list">, cli: Cli): Promise<string> {
  const share = ({ progress: { done, scope } }: Milestone, unit: keyof Amount): string =>
    `${done[unit]}/${scope[unit]}`;
  const rows = await table(cli.out, milestones, [
    { heading: "NAME", text: ({ name }) => name, least: 20 },
    { heading: "STATE", text: stateOf, colour: ({ state }) => COLOURS[state] },
    { heading: "START", text: ({ start_date }) => start_date, least: 0 },
    { heading: "DUE", text: ({ due_date }) => due_date },
    { heading: "DONE", text: (own) => share(own, "tasks") },
    { heading: "ESTIMATE", text: (own) => (own.progress.scope.estimate > 0 ? share(own, "estimate") : null), least: 0 },
  ]);
  return paragraphs(
    milestones.length > 0
      ? rows
      : `No open milestones. To plan one: ${cli.command("milestones.create", { name: null })}`,
    closed > 0 && `To see ${closed} closed too: ${cli.command("milestones.list", { all: true })}`,
  );
}

/** A bar for each of some evenly spaced days, the last among them. */
function burnUpText(days: OutputOf<"milestones.show">["burn_up"]): string {
  const stride = Math.ceil(days.length / MOST_DAYS);
  const shown = days.filter((_, index) => (days.length - 1 - index) % stride === 0);
  const top = Math.max(1, ...shown.map(({ scope }) => scope.tasks));
  const cells = ({ tasks }: Amount): number => Math.round((BAR_CELLS * tasks) / top);
  const bars = shown.map(({ date, scope, done }) => {
    const bar = "█".repeat(cells(done)).padEnd(cells(scope), "░").padEnd(BAR_CELLS);
    return `  ${date}  ${bar}  ${done.tasks}/${scope.tasks}`;
  });
  return ["Tasks done", ...bars].join("\n");
}

export function milestoneDetails(milestone: OutputOf<"milestones.show">, cli: Cli): string {
  const { name, progress, description, closed_at, burn_up } = milestone;
  const { scope, done, open, carried_over, unestimated } = progress;
  const fields = details([
    ["Scope", amountText(scope)],
    ["Done", amountText(done)],
    ["Open", amountText(open) + (scope.estimate > 0 && unestimated > 0 ? ` (${unestimated} with no estimate)` : "")],
    ["Carried over", carried_over.tasks > 0 && amountText(carried_over)],
    ["Closed", closed_at !== null && localTime(closed_at)],
    ["UUID", milestone.milestone_id],
  ]);
  return paragraphs(
    milestoneLine(milestone, cli),
    fields,
    description && block(description.trimEnd(), "  "),
    burn_up.length > 0 && burnUpText(burn_up),
    open.tasks > 0 && `To see its open tasks: ${cli.command("tasks.list", { milestone: name })}`,
  );
}
