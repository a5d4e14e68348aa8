import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { table } from "../terminal/table.ts";
import { details, line, localTime, plural } from "../terminal/text.ts";

type Bridge = OutputOf<"bridges.list">["bridges"][number];
type Added = OutputOf<"bridges.add">;
type Synced = OutputOf<"bridges.sync">;

const none = (cli: Cli): string =>
  `This computer has no bridge. Add one with: ${cli.command("bridges.add", { service: "linear" })}`;
const COLOURS = { new: "dim", ok: "green", troubled: "yellow", failing: "red", resting: "dim" } as const;

const lastSync = ({ last_sync_at }: Bridge): string => (last_sync_at ? localTime(last_sync_at) : "never");
const problemLines = ({ problems }: Pick<Bridge, "problems">): string[] =>
  problems.map(({ card, message }) => line(`${card}: ${message}`));

function setUp(bridge: Added["bridge"]): [string, string][] {
  return [
    ["Bridge", line(`${bridge.name} (${bridge.service}: ${bridge.source})`)],
    ["Project", line(bridge.project ?? "no longer on this computer")],
    ["Statuses", details(Object.entries(bridge.statuses).map(([status, name]) => [status, line(name)]))],
    ["Todo", bridge.auto_claim ? "becomes a task, and is offered to runners" : "becomes a task"],
    ["Done", bridge.may_approve ? "approves and merges submitted work" : "does not approve submitted work"],
  ];
}

export const proposalText = ({ bridge, notes }: Added): string =>
  [details(setUp(bridge)), ...notes.map(line)].join("\n\n");

export function bridgeText(bridge: Bridge, cli: Cli): string {
  const { health, running } = bridge;
  const { all, authors } = bridge.trusted;
  const webhooks = bridge.webhook ? `for webhooks on ${line(bridge.webhook)}, and ` : "";
  return details([
    ...setUp(bridge),
    ["Trusted", all ? "all of its text" : authors.map(line).join(", ") || "nobody: its text waits for approval"],
    ["Listens", `${webhooks}by asking every ${bridge.poll_seconds} s`],
    ["Health", `${cli.out.paint(COLOURS[health], health)}, ${running ? "running" : "not running"}`],
    ["Last sync", lastSync(bridge)],
    ["Error", bridge.error && cli.explain(bridge.error)],
    ["Problems", problemLines(bridge).join("\n")],
  ]);
}

export const statusText = ({ bridges }: { bridges: Bridge[] }, cli: Cli): string =>
  bridges.map((bridge) => bridgeText(bridge, cli)).join("\n\n") || none(cli);

export async function listText({ bridges }: { bridges: Bridge[] }, cli: Cli): Promise<string> {
  if (bridges.length === 0) return none(cli);
  return table(cli.out, bridges, [
    { heading: "NAME", text: ({ name }) => name },
    { heading: "SERVICE", text: ({ service }) => service },
    { heading: "SOURCE", text: ({ source }) => source, least: 10 },
    { heading: "PROJECT", text: ({ project }) => project, least: 0 },
    { heading: "HEALTH", text: ({ health }) => health, colour: ({ health }) => COLOURS[health] },
    { heading: "RUNNING", text: ({ running }) => (running ? "yes" : "no") },
    { heading: "LAST SYNC", text: lastSync, least: 0 },
  ]);
}

export function syncText({ bridges, dry_run }: Synced, cli: Cli): string {
  const { out } = cli;
  if (bridges.length === 0) return "Every bridge rests, because its project is archived. Name one to sync it.";
  const counts = (noun: string, { created, updated, comments }: Synced["bridges"][number]["pulled"]): string =>
    `${plural(created, `new ${noun}`)}, ${updated} updated, ${plural(comments, "comment")}`;
  return bridges
    .flatMap((bridge) => [
      bridge.error
        ? out.paint("red", `${line(bridge.name)}: ${cli.explain(bridge.error)}`)
        : `${line(bridge.name)}${dry_run ? " (dry run)" : ""}: in, ${counts("task", bridge.pulled)}; out, ${counts("card", bridge.pushed)}.`,
      ...problemLines(bridge).map((text) => out.paint("yellow", `- ${text}`)),
    ])
    .join("\n");
}
