import { AI_NAMES, agentFlag, providerName } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import * as exact from "../terminal/exact.ts";
import { block, details, line, lines, paragraphs } from "../terminal/text.ts";
import { changedTasks } from "./tasks.ts";

export function connectionText({ connection }: OutputOf<"tasks.connection">, cli: Cli): string {
  if (!connection)
    return `No thread is linked. To link one: ${cli.command("tasks.connect", { id: null, thread: null })}`;
  return details([
    ["Agent", providerName(connection.provider)],
    ["Thread", line(connection.id)],
    ["Title", connection.title && line(connection.title)],
    ["Status", connection.status + (connection.resumable ? "" : " (not verified, so it cannot be resumed)")],
    ["Link", connection.url],
  ]);
}

export function setupPlan({ changes, link }: OutputOf<"setup">, { out }: Cli): string {
  const files = changes.map(({ path, removed, added }) =>
    [
      out.paint("bold", line(path)),
      ...removed.map((text) => out.paint("red", `- ${exact.line(text)}`)),
      ...added.map((text) => out.paint("green", `+ ${exact.line(text)}`)),
    ].join("\n"),
  );
  return paragraphs(files, link && `Link ${line(link.folder)} to the project ${line(link.project)}.`);
}

export function setupOutcome(result: OutputOf<"setup">, cli: Cli, removing: boolean): string {
  const { agent, applied, changes, link, notes, eligible, first_task } = result;
  const name = AI_NAMES[agent];
  const remarks = notes.map(line);
  const hasChanges = changes.length > 0 || link !== null;
  if (hasChanges && !applied) return lines(remarks, "Nothing was changed. To make these changes, add --yes.");
  const removed = `${name} no longer has the board's MCP server, in any repository. Your tasks are untouched.`;
  if (removing) return lines(remarks, hasChanges ? removed : "There is nothing to remove.");
  const flag = agentFlag(agent);
  return lines(
    remarks,
    hasChanges ? `${name} is set up. Its new threads can use the board.` : `${name} is already set up.`,
    first_task && `Created ${changedTasks(first_task, cli)}`,
    eligible
      ? `To give it work: ${cli.command("tasks.create", { title: null, assign: flag })}`
      : `To be able to assign tasks to it: ${cli.command("setup", { agent: flag, yes: true, firstTask: true })}`,
  );
}

const FINDING_COLOURS = { ok: "green", note: "yellow", fault: "red" } as const;

export function doctorText({ checks }: OutputOf<"doctor">, cli: Cli): string {
  return checks
    .map(({ name, status, message, fix, next }) => {
      const text = `${cli.out.paint(FINDING_COLOURS[status], status.padEnd(5))}  ${line(name)}: ${line(message)}`;
      const advice = [fix, next && cli.step(next)].filter(Boolean).join(" ");
      return advice ? `${text}\n${block(advice, " ".repeat(7))}` : text;
    })
    .join("\n");
}
