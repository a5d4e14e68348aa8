import type { TaskListItem } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { type Column, table } from "../terminal/table.ts";
import { line, lines, localDay, localTime, paragraphs, plural } from "../terminal/text.ts";
import { cycleLine, idOf, progressText, taskLine, waitingOn } from "./tasks.ts";

export function searchText(found: OutputOf<"tasks.search">, cli: Cli): string {
  const dim = (text: string): string => cli.out.paint("dim", text);
  const rows = found.tasks.map(({ match, project, ...task }) => {
    const first = (project ? `${dim(line(project))}  ` : "") + taskLine(task, cli);
    return match.field === "title" || match.field === "id"
      ? first
      : `${first}\n    ${dim(`${match.field}:`)} ${line(match.snippet)}`;
  });
  if (rows.length === 0) rows.push(found.closed_matches ? "No open tasks match." : "No tasks match.");
  if (!found.complete) rows.push(dim("There are more. Raise --limit to see them."));
  if (found.closed_matches) rows.push(dim(`Add --all to see ${plural(found.closed_matches, "finished task")}.`));
  return rows.join("\n");
}

export function treeText({ tasks, cycles }: OutputOf<"tasks.tree">, cli: Cli): string {
  if (tasks.length === 0) return "No open tasks.";
  // From the bottom up, it is known at each depth whether a sibling follows.
  const follows: boolean[] = [];
  const rows = tasks.toReversed().map((task) => {
    const { depth, progress, waiting_on } = task;
    const trunk = Array.from({ length: Math.max(0, depth - 1) }, (_, level) => (follows[level + 1] ? "│  " : "   "));
    const branch = depth === 0 ? "" : follows[depth] ? "├─ " : "└─ ";
    follows.length = depth;
    follows[depth] = true;
    const notes = [
      progress && progressText(progress),
      waiting_on.length > 0 && `waits on ${waitingOn(task).join(", ")}`,
    ];
    const note = notes.filter(Boolean).join("; ");
    return `${trunk.join("")}${branch}${taskLine(task, cli)}${note && cli.out.paint("dim", `  (${note})`)}`;
  });
  return [...rows.reverse(), ...cycles.map(cycleLine)].join("\n");
}

export async function claimsText({ tasks }: OutputOf<"tasks.claims">, cli: Cli): Promise<string> {
  if (tasks.length === 0) return "No claims.";
  const time = (seconds: number | null | undefined): string | null => (seconds ? localTime(seconds) : null);
  const columns: Column<TaskListItem>[] = [
    { heading: "ID", text: idOf, colour: () => "cyan" },
    { heading: "STATUS", text: (task) => task.status },
    { heading: "CLAIMED BY", text: (task) => task.claimed_by, least: 10 },
    { heading: "SINCE", text: (task) => time(task.claimed_at), least: 0 },
    { heading: "QUIET SINCE", text: (task) => time(task.quiet_since), colour: () => "yellow" },
    { heading: "TITLE", text: (task) => task.title, least: 30 },
  ];
  const hint = tasks.some((task) => task.quiet_since) && `To free one: ${cli.command("tasks.release", { id: null })}`;
  return lines(await table(cli.out, tasks, columns), hint);
}

export async function statsText({ statuses, labels, finished }: OutputOf<"tasks.stats">, cli: Cli): Promise<string> {
  function section(headings: string[], rows: unknown[][]): Promise<string> {
    const text = (index: number) => (row: unknown[]) => String(row[index]);
    const columns = headings.map((heading, index) => ({ heading, text: text(index), least: 20 }));
    return table(cli.out, rows, columns);
  }
  const byLabel = labels.map(({ label, count }) => [label, count]);
  const days = finished.filter(({ people, agents }) => people + agents > 0);
  const byDay = days.map((day) => [localDay(day.starts_at), day.people, day.agents]);
  return paragraphs(
    await section(["STATUS", "TASKS"], Object.entries(statuses)),
    await section(["LABEL", "OPEN TASKS"], byLabel),
    await section(["FINISHED ON", "BY PEOPLE", "BY AGENTS"], byDay),
  );
}
