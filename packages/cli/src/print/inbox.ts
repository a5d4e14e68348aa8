import { displayId, type FeedItem, type InboxItem } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { type Column, table } from "../terminal/table.ts";
import { line, lines, localTime, paragraphs } from "../terminal/text.ts";

export const idOfItem = (item: InboxItem | FeedItem): string => displayId(item) ?? item.task_id?.slice(0, 8) ?? "";

/** Who did it, and what they said or changed. */
export function aboutItem({ by, detail, count = 1 }: InboxItem): string {
  return [by && `${by}${count > 1 ? ` (and ${count - 1} more)` : ""}`, detail].filter(Boolean).join(": ");
}

function kindOf({ kind, for_others, snoozed_until }: InboxItem): string {
  const note = snoozed_until ? " (snoozed)" : for_others ? " (for others)" : "";
  return kind.replaceAll("_", " ") + note;
}

const titleOf = (item: InboxItem): string => [item.title, aboutItem(item)].filter(Boolean).join(": ");

export function arrivalText(item: InboxItem, { out }: Cli): string {
  const [time, id] = [out.paint("dim", localTime(item.since)), out.paint("cyan", idOfItem(item))];
  return [time, out.paint("yellow", kindOf(item)), line(item.project), id, line(titleOf(item))].join("  ");
}

function errorLines({ errors }: OutputOf<"inbox" | "feed">, cli: Cli): string[] {
  return errors.map((error) =>
    cli.out.paint("yellow", `${line(error.project)} could not be read. ${cli.explain(error)}`),
  );
}

export async function inboxText(inbox: OutputOf<"inbox">, cli: Cli): Promise<string> {
  const { items, recovery } = inbox;
  const columns: Column<InboxItem>[] = [
    { heading: "NEW", text: ({ unread }) => (unread ? "*" : "") },
    { heading: "WAITING", text: kindOf, colour: ({ unread }) => (unread ? "yellow" : "dim") },
    { heading: "PROJECT", text: (item) => item.project, least: 10 },
    { heading: "ID", text: idOfItem, colour: () => "cyan" },
    { heading: "SINCE", text: (item) => localTime(item.since), least: 0 },
    { heading: "TITLE", text: titleOf, least: 30 },
  ];
  return lines(
    items.length > 0 ? await table(cli.out, items, columns) : "Nothing waits for you.",
    items.some(({ kind }) => kind === "removed_device") &&
      `To see what a removed device wrote, and vouch for it: ${cli.command("devices.removed")}`,
    (items as { browser_id?: string }[]).flatMap(({ browser_id }) => {
      const input = { device: browser_id?.slice(0, 8) };
      return browser_id
        ? `To trust that browser: ${cli.command("runner.trust", input)}\nTo refuse: ${cli.command("runner.untrust", input)}`
        : [];
    }),
    items.some(({ kind }) => kind === "queue_paused") && `To see what the check printed: ${cli.command("tasks.queue")}`,
    items.some(({ kind }) => kind === "run_interrupted") &&
      `To go on with an interrupted run, on its computer: ${cli.command("runner.start")}`,
    items.some(({ kind }) => kind.startsWith("assistant_")) &&
      `To have OpenMates go on: ${cli.command("tasks.start", { id: null })}`,
    errorLines(inbox, cli),
    recovery && cli.out.paint("dim", cli.explain(recovery)),
  );
}

export function feedText(feed: OutputOf<"feed">, cli: Cli): string {
  const { out } = cli;
  const namesProjects =
    new Set(feed.items.map(({ project_id }) => project_id)).size > 1 || cli.projectName === undefined;
  const sections = feed.items.map((item) => {
    const heading = [
      out.paint("cyan", idOfItem(item)),
      out.paint("bold", line(item.title)),
      namesProjects && out.paint("dim", `(${line(item.project)})`),
    ];
    return lines(
      heading.filter(Boolean).join("  "),
      item.earlier > 0 && out.paint("dim", `  … and ${item.earlier} earlier`),
      item.events.map(({ created_at, actor_identity, actor_display_name, account_name, text }) => {
        const actor = actor_identity ? `${actor_display_name} (for ${account_name})` : account_name;
        return `  ${out.paint("dim", localTime(created_at))}  ${line(actor)} ${line(text)}`;
      }),
    );
  });
  return paragraphs(
    sections.length > 0 ? sections : `Nothing has happened since ${localTime(feed.since)}.`,
    !feed.complete && out.paint("dim", "There are more. Raise --limit to see them."),
    errorLines(feed, cli),
  );
}
