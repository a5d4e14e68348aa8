import { AI_NAMES, type RunnerLimits, type RunnerSettings, type RunnerStatus } from "@openmates/host";
import { quietHoursText } from "@openmates/web/shared/wording";
import type { Cli } from "../core/cli.ts";
import { line } from "../terminal/exact.ts";
import { type Column, table } from "../terminal/table.ts";
import { details, grouped, paragraphs } from "../terminal/text.ts";
import { unattendedLines } from "./unattended.ts";

export async function runnerStatusText({ runner, computers, unattended }: RunnerStatus, cli: Cli): Promise<string> {
  const { out } = cli;
  const columns: Column<(typeof computers)[number]>[] = [
    { heading: "COMPUTER", text: (own) => (own.is_this_computer ? `${own.name} (this one)` : own.name), least: 12 },
    { heading: "OWNER", text: ({ owner }) => owner, least: 8 },
    {
      heading: "STATE",
      text: (own) => (own.online ? "online" : "offline"),
      colour: (own) => (own.online ? "green" : "dim"),
    },
    { heading: "OPEN RUNS", text: ({ open_runs }) => String(open_runs) },
    { heading: "AGENTS", text: ({ agents }) => agents.map((agent) => AI_NAMES[agent]).join(", "), least: 0 },
    { heading: "FOLDERS", text: ({ folders }) => folders.join(", "), least: 0 },
  ];
  const state = runner.running
    ? `The runner is up here (process ${runner.pid}).`
    : `No runner is up here. To start one: ${cli.command("runner.start")}`;
  return paragraphs(
    `${state}\nTokens today: ${grouped(runner.tokens_today)} of ${grouped(runner.limits.tokens_per_day)}`,
    computers.length > 0 && (await table(out, computers, columns)),
    unattendedLines(unattended, cli).join("\n"),
  );
}

export function runnerSettingsText({ settings }: { settings: RunnerSettings }): string {
  const { all, members, origins, mergers, forge_users, browsers } = settings.trusted;
  const trusted = [all ? "all members" : "you", ...members, ...origins.map((origin) => `${origin} text`)];
  const each = (items: (string | null)[]): string => items.map((item) => line(item ?? "")).join("\n");
  const folders = each(Object.entries(settings.folders).map(([name, path]) => `${name}: ${path}`));
  return details([
    ["Computer", line(settings.name)],
    ["Folders", folders || "none yet: the repository in which you first run a task or a runner"],
    ["Agent", settings.agent && AI_NAMES[settings.agent]],
    ["Model", each([settings.model])],
    ["Fallback model", each([settings.fallback_model])],
    ["Base branch", each([settings.base])],
    ["Set-up", each([settings.setup])],
    ["Check", each([settings.check]) || "none"],
    ["Allowed", each(settings.allow)],
    ["Readable", each(settings.readable)],
    ["Reachable ports", settings.reach.join(", ")],
    ["Preview", each([settings.preview])],
    ["Worktrees", each([settings.worktrees])],
    ["Publish", settings.publish ? "at each hand-in, before review" : "once approved"],
    ["After a merge", settings.delete_branch ? "delete the branch" : "keep the branch"],
    ["Merge method", settings.merge_method ?? "one that the repository allows"],
    ["Reports", settings.reports ? "on" : "off"],
    ["Link commits", settings.link_commits ? "on" : "off"],
    ["Notify", each([settings.notify])],
    ["Trusted", line(trusted.join(", "))],
    ["Trusted browsers", line(browsers.join(", "))],
    ["May also merge", line(mergers.join(", "))],
    ["Trusts on the forge", line(forge_users.join(", "))],
  ]);
}

export function limitsText({ limits }: { limits: RunnerLimits }): string {
  return details([
    ["Runs at once", String(limits.runs)],
    ["Quiet hours", quietHoursText(limits) || "none"],
    ["Time for a run", `${limits.minutes} min`],
    ["Tokens a day", grouped(limits.tokens_per_day)],
    ["Wait for an answer", `${limits.wait_hours} h`],
    ["Runs in a chain", String(limits.chain)],
  ]);
}
