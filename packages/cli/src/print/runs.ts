import {
  AI_NAMES,
  type Review,
  type Run,
  type RunList,
  type RunnerLimits,
  type RunnerSettings,
  type RunnerStatus,
  STATE_NAMES,
} from "@openmates/host";
import { publishOffer, quietHoursText, requestText } from "@openmates/web/shared/wording";
import type { Cli } from "../core/cli.ts";
import type { Values } from "../core/command.ts";
import { block, line } from "../terminal/exact.ts";
import type { Colour } from "../terminal/output.ts";
import { type Column, table } from "../terminal/table.ts";
import { details, localTime, paragraphs, plural } from "../terminal/text.ts";
import { lineCommentsText } from "./line-comments.ts";
import { commitText, leftOutText } from "./publication.ts";
import { idOf, taskLine } from "./tasks.ts";
import { unattendedLines } from "./unattended.ts";

const HASH_DIGITS = 12;
const COLOURS: Partial<Record<Run["state"], Colour>> = {
  needs_approval: "yellow",
  waiting: "yellow",
  succeeded: "green",
  failed: "red",
  timed_out: "red",
  lost: "red",
  stopped: "dim",
};

export function duration(seconds: number): string {
  return seconds < 90
    ? `${seconds} s`
    : seconds < 5400
      ? `${Math.round(seconds / 60)} min`
      : `${(seconds / 3600).toFixed(1)} h`;
}

const number = (count: number): string => count.toLocaleString("en");

function runLine({ short_id, state, title }: Run, { out }: Cli): string {
  return `${out.paint("cyan", short_id)}  ${out.paint(COLOURS[state], STATE_NAMES[state])}  ${line(title)}`;
}

export async function runTable({ runs, complete }: RunList, cli: Cli, filters: Values): Promise<string> {
  const filtered = Object.keys(filters).some((name) => !["all", "limit", "project"].includes(name));
  if (runs.length === 0)
    return filtered ? "No runs match." : `No runs. To start one: ${cli.command("tasks.run", { id: null })}`;
  const columns: Column<Run>[] = [
    { heading: "RUN", text: (run) => run.short_id, colour: () => "cyan" },
    { heading: "STATE", text: (run) => STATE_NAMES[run.state], colour: (run) => COLOURS[run.state] },
    { heading: "AGENT", text: (run) => run.agent && AI_NAMES[run.agent], least: 0 },
    { heading: "COMPUTER", text: (run) => run.computer.name, least: 0 },
    { heading: "TIME", text: (run) => (run.started_at ? duration(run.seconds) : null), least: 0 },
    { heading: "TOKENS", text: (run) => (run.tokens ? number(run.tokens) : null), least: 0 },
    { heading: "TITLE", text: (run) => run.title, least: 20 },
    { heading: "NOW", text: (run) => run.waits_for ?? run.step, least: 0 },
  ];
  return `${await table(cli.out, runs, columns)}${complete ? "" : "\nThere are more. Use --limit or --all."}`;
}

/** What a run asks of a person, in full. Each request ends with the commands that answer it. */
export function requestsOf(run: Run, cli: Cli): { hash: string; text: string; decides: boolean }[] {
  const { short_id: id, question, approval } = run;
  const verdict = (hash: string): string =>
    run.can_approve
      ? `To allow it: ${cli.command("runs.approve", { id, hash: hash.slice(0, HASH_DIGITS) })}\nTo refuse: ${cli.command("runs.deny", { id })}`
      : `Only ${line(run.computer.owner)}, whose computer it is, can approve this.`;
  const texts = (approval?.texts ?? []).map(
    ({ task, kind, written_by, text }) => `${task} ${kind}, by ${line(written_by)}:\n${block(text, "  | ")}`,
  );
  const permission = question?.kind === "permission";
  const answer = permission
    ? verdict(question.hash)
    : `To answer: ${cli.command("runs.answer", { id, message: null })}`;
  return [
    ...(question
      ? [{ hash: question.hash, decides: permission, text: `It asks:\n${block(question.text, "  | ")}\n${answer}` }]
      : []),
    ...(approval
      ? [
          {
            hash: approval.hash,
            decides: true,
            text: ["This reaches no agent until it is approved:", ...texts, verdict(approval.hash)].join("\n"),
          },
        ]
      : []),
  ];
}

export function runDetails({ run }: { run: Run }, cli: Cli): string {
  const { computer, estimated_seconds: estimate, question } = run;
  const usual = estimate !== null && run.ended_at === null ? `, of about ${duration(estimate)}` : "";
  const model = run.fallback_model ? `${run.fallback_model}, as a fallback` : run.model;
  const facts = details([
    ["Waits", run.waits_for && line(run.waits_for)],
    ["Step", run.step && line(run.step)],
    ["Warning", run.warning && cli.out.paint("yellow", line(run.warning))],
    ["What happened", run.summary && line(run.summary)],
    ["Next", run.next && cli.step(run.next)],
    ["Agent", run.agent && `${AI_NAMES[run.agent]}${model ? ` (${line(model)})` : ""}`],
    ["Computer", line(`${computer.name} (${computer.owner})`)],
    ["Sent by", run.trigger === "auto_claim" ? "auto-claim" : line(run.sent_by)],
    ["Continues", run.continues],
    ["Time", run.started_at !== null && `${duration(run.seconds)}${usual}`],
    ["Time limit", run.deadline !== null && localTime(run.deadline)],
    ["Tokens", run.tokens > 0 && number(run.tokens)],
    ["Snoozed until", !!question?.snoozed_until && localTime(question.snoozed_until)],
    ["Times out", question && localTime(question.expires_at)],
    ["Branch", run.branch],
    ["Pull request", run.pull_request_url && line(run.pull_request_url)],
  ]);
  const next =
    run.state === "succeeded" ? [`To review it: ${cli.command("tasks.review", { id: run.task_short_id })}`] : [];
  return [`${runLine(run, cli)}\n${facts}`, ...requestsOf(run, cli).map(({ text }) => text), ...next].join("\n\n");
}

/** A runner that is up takes the run a moment later, and may then ask for an approval. */
export function sentRun(output: { run: Run }, cli: Cli): string {
  const { state, waits_for, short_id } = output.run;
  const next =
    state === "queued" && !waits_for ? `\n\nTo see how it goes: ${cli.command("runs.show", { id: short_id })}` : "";
  return runDetails(output, cli) + next;
}

/** For commands that only hand something to a run. Its state is left out, since the runner has yet to act. */
export const acknowledge =
  (done: string) =>
  ({ run }: { run: Run }, cli: Cli): string => {
    const idle = !run.computer.online && run.waits_for && run.can_approve;
    const next = idle
      ? `\n${line(run.waits_for ?? "")} To go on without one: ${cli.command("tasks.run", { id: run.task_short_id })}`
      : "";
    return `${cli.out.paint("cyan", run.short_id)}  ${line(run.title)}\n${done}${next}`;
  };

function reportText({ report, task }: Review, cli: Cli): string {
  const { out } = cli;
  const { content, error, written_by } = report;
  const again = `To try again: ${cli.command("tasks.review", { id: idOf(task), retry: true })}`;
  if (report.state === "making") return "The verification report is being made.";
  if (!content)
    return `${out.paint("red", `The verification report could not be made. ${line(error ?? "")}`)}\n${again}`;
  const section = (heading: string, items: string[]): string[] =>
    items.length > 0 ? [heading, ...items.map((item) => `  ${item}`)] : [];
  const ticks = ({ met }: { met: boolean | null }): string => (met ? "[x]" : met === null ? "[?]" : "[ ]");
  const body = [
    content.summary,
    ...section(
      "Changes",
      content.changes.map((change) => `- ${change}`),
    ),
    ...section(
      "Criteria",
      content.criteria.map((criterion) => `${ticks(criterion)} ${criterion.text}: ${criterion.evidence}`),
    ),
    ...section(
      "How to verify",
      content.how_to_verify.map((step, index) => `${index + 1}. ${step}`),
    ),
  ];
  return `${out.paint("bold", `What a model says (${line(written_by ?? "unknown")})`)}\n${block(body.join("\n"), "  | ")}`;
}

export function reviewText(review: Review, cli: Cli): string {
  const { task, commit, diff, check, merge, held_approval: held } = review;
  const { out } = cli;
  const id = idOf(task);
  const files =
    diff?.files.map(
      ({ path, added, removed }) => `  ${added === null ? "binary" : `+${added} -${removed}`}  ${line(path)}`,
    ) ?? [];
  const isEarlier = review.publication?.published === false;
  const publishing = review.publication?.opens_pull_request ? "open its pull request" : "push its branch";
  const facts = details([
    ["Commit", commit],
    ["Branch", commit && review.run?.branch],
    [isEarlier ? "Earlier pull request" : "Pull request", task.pull_request_url && line(task.pull_request_url)],
    ["Asked for", line(requestText(review) ?? "")],
    ["Reviewer", review.reviewer && line(review.reviewer)],
    [
      "Approved by",
      held && line(`${held.approved_by}. The merge waits for ${review.run?.computer.owner}, whose computer it is.`),
    ],
    ["Merge", merge && merge.state !== "unmerged" && line(`${merge.state}${merge.error ? `: ${merge.error}` : ""}`)],
  ]);
  const undecided = task.status === "awaiting_approval" && merge?.state !== "pending";
  return paragraphs(
    `${taskLine(task, cli)}\n${facts}`.trimEnd(),
    reportText(review, cli),
    diff && [out.paint("bold", `What git says: ${plural(diff.files.length, "file")} changed`), ...files].join("\n"),
    leftOutText(review, cli),
    check &&
      out.paint("bold", `The check ${check.passed ? "passed" : "failed"}: ${line(check.command)}`) +
        (check.output.trim() && `\n${block(check.output.trimEnd(), "  | ")}`),
    diff?.text && block(diff.text.trimEnd()),
    diff && !diff.complete && out.paint("yellow", "The change is too large to show whole. Read the rest with git."),
    lineCommentsText(review, cli),
    commitText(review, cli),
    undecided &&
      `To accept it: ${cli.command("tasks.approve", { id, commit: commit?.slice(0, HASH_DIGITS) })}\n` +
        (publishOffer(review) ? `To ${publishing} first: ${cli.command("tasks.publish", { id })}\n` : "") +
        (diff ? `To comment on a line: ${cli.command("tasks.annotate", { id, place: null, message: null })}\n` : "") +
        `To send it back: ${cli.command("tasks.reject", { id, message: null })}`,
  );
}

export async function runnerStatusText({ runner, computers, unattended }: RunnerStatus, cli: Cli): Promise<string> {
  const { out } = cli;
  const columns: Column<(typeof computers)[number]>[] = [
    {
      heading: "COMPUTER",
      text: ({ name, is_this_computer }) => `${name}${is_this_computer ? " (this one)" : ""}`,
      least: 12,
    },
    { heading: "OWNER", text: ({ owner }) => owner, least: 8 },
    {
      heading: "STATE",
      text: ({ online }) => (online ? "online" : "offline"),
      colour: ({ online }) => (online ? "green" : "dim"),
    },
    { heading: "OPEN RUNS", text: ({ open_runs }) => String(open_runs) },
    { heading: "AGENTS", text: ({ agents }) => agents.map((agent) => AI_NAMES[agent]).join(", "), least: 0 },
    { heading: "FOLDERS", text: ({ folders }) => folders.join(", "), least: 0 },
  ];
  const state = runner.running
    ? `The runner is up here (process ${runner.pid}).`
    : `No runner is up here. To start one: ${cli.command("runner.start")}`;
  return paragraphs(
    `${state}\nTokens today: ${number(runner.tokens_today)} of ${number(runner.limits.tokens_per_day)}`,
    computers.length > 0 && (await table(out, computers, columns)),
    unattendedLines(unattended, cli).join("\n"),
  );
}

export function runnerSettingsText({ settings }: { settings: RunnerSettings }): string {
  const { trusted } = settings;
  const lines = (items: (string | null)[]): string => items.map((item) => line(item ?? "")).join("\n");
  return details([
    ["Computer", line(settings.name)],
    [
      "Folders",
      lines(Object.entries(settings.folders).map(([name, path]) => `${name}: ${path}`)) ||
        "none yet: the repository in which you first run a task or a runner",
    ],
    ["Agent", settings.agent && AI_NAMES[settings.agent]],
    ["Model", lines([settings.model])],
    ["Fallback model", lines([settings.fallback_model])],
    ["Base branch", lines([settings.base])],
    ["Set-up", lines([settings.setup])],
    ["Check", lines([settings.check]) || "none"],
    ["Allowed", lines(settings.allow)],
    ["Readable", lines(settings.readable)],
    ["Reachable ports", settings.reach.join(", ")],
    ["Preview", lines([settings.preview])],
    ["Worktrees", lines([settings.worktrees])],
    ["Publish", settings.publish ? "at each hand-in, before review" : "once approved"],
    ["After a merge", settings.delete_branch ? "delete the branch" : "keep the branch"],
    ["Merge method", settings.merge_method ?? "one that the repository allows"],
    ["Reports", settings.reports ? "on" : "off"],
    ["Notify", lines([settings.notify])],
    [
      "Trusted",
      line(
        [
          trusted.all ? "all members" : "you",
          ...trusted.members,
          ...trusted.origins.map((origin) => `${origin} text`),
        ].join(", "),
      ),
    ],
    ["May also merge", line(trusted.mergers.join(", "))],
  ]);
}

export function limitsText({ limits }: { limits: RunnerLimits }): string {
  return details([
    ["Runs at once", String(limits.runs)],
    ["Quiet hours", quietHoursText(limits) || "none"],
    ["Time for a run", `${limits.minutes} min`],
    ["Tokens a day", number(limits.tokens_per_day)],
    ["Wait for an answer", `${limits.wait_hours} h`],
    ["Runs in a chain", String(limits.chain)],
  ]);
}
