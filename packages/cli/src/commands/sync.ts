import { displayId } from "@openmates/host";
import { commandLine } from "@openmates/web/shared/command-line";
import { SYNC_NAMES, syncStateOf } from "@openmates/web/shared/sync-state";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { block, line, lines, localTime, plural } from "../terminal/text.ts";

type Report = OutputOf<"sync">["projects"][number];

/** The words that a write held, so that they can be copied back. */
function textOf(intent: Report["rejected"][number]["intents"][number]): string[] {
  const texts =
    intent.type === "create"
      ? [intent.card.title, intent.description]
      : intent.type === "edit"
        ? [intent.set?.title, intent.description?.to, intent.set?.blocked?.text]
        : intent.type === "comment"
          ? [intent.content.message]
          : [intent.type === "comment-edit" ? intent.message.to : undefined];
  return texts.flatMap((text) => (text ? block(text, "      ") : []));
}

function repairLines({ uploaded, forked, missing_files }: NonNullable<Report["repair"]>): string[] {
  return [
    ...(uploaded > 0 ? [`  Gave the relay back ${plural(uploaded, "entry", "entries")}.`] : []),
    ...(forked ? ["  Mended a fork. Other devices follow with their next command."] : []),
    ...missing_files.map((file) => `  The relay has lost ${line(file.name)} of ${displayId(file)}. Attach it again.`),
  ];
}

function stateText(report: Report, whenWell: string): string {
  const state = syncStateOf(report);
  const queued = report.queued > 0 && `${plural(report.queued, "write")} still queued`;
  if (state === "local" || state === "synced") return whenWell;
  return [queued, state !== "queued" && SYNC_NAMES[state].toLowerCase()].filter(Boolean).join(", ");
}

function reportLines(report: Report, whenWell: string): string[] {
  const { name, head, shut_out, rejected, repair, abandoned = [] } = report;
  // A bare `sync` covers every project, so these name theirs even where it is the usual one.
  const settle = (how: string): string => commandLine("sync", { [`${how}Rejected`]: true, project: name }, undefined);
  return [
    `${line(name)}: ${stateText(report, whenWell)}, at entry ${head.split(":")[0]}`,
    ...(shut_out ? [`  ${shut_out}`] : []),
    ...(repair ? repairLines(repair) : []),
    ...rejected.flatMap(({ queued_at, error, intents }) => [
      `  Not applied, from ${localTime(queued_at)}: ${line(error.message)}`,
      ...intents.flatMap(textOf),
    ]),
    ...(rejected.length > 0
      ? [
          "  See every field with --json.",
          `  To try them again: ${settle("retry")}`,
          `  To forget them: ${settle("discard")}`,
        ]
      : []),
    ...abandoned.flatMap(({ created_at, account_id, intent }) => [
      `  Given up, from ${localTime(created_at)}: ${intent.type} by ${account_id.slice(0, 8)}`,
      ...textOf(intent),
    ]),
  ];
}

export const syncCommands = fromOperations({
  sync: {
    bare: true,
    examples: ["sync", "sync --repair"],
    print: ({ projects }) => projects.flatMap((project) => reportLines(project, "up to date")).join("\n"),
  },
  "projects.health": {
    bare: true,
    print: (report) =>
      [...reportLines(report, "nothing queued"), `Relay: ${line(report.relay)}`, `Head: ${report.head}`].join("\n"),
  },
  verify: {
    examples: ["verify", "verify --head 1042:9f3a…"],
    print: ({ entries, head }) => `Verified ${plural(entries, "entry", "entries")}.\nHead: ${head}`,
  },
  "relay.use": {
    bare: true,
    examples: ["relay use https://relay.example.com --token TOKEN"],
    print: ({ relay, projects, unannounced, stayed }, cli) =>
      lines(
        projects.length > 0
          ? `Now on ${line(relay)}: ${line(projects.join(", "))}`
          : `New projects will be on ${line(relay)}.`,
        unannounced.map(
          (name) =>
            `The old relay could not pass the word on for ${line(name)}. On each of its other devices, run: ` +
            cli.command("relay.use", { url: relay, project: null }),
        ),
        stayed.length > 0 && `Not moved: ${line(stayed.join(", "))}. An owner can move one with --project.`,
      ),
  },
});
