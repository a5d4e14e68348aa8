import { AI_NAMES, displayId, displayLike, type Run, type RunList, stateName } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf, Values } from "../core/command.ts";
import { block, line } from "../terminal/exact.ts";
import type { Colour } from "../terminal/output.ts";
import { type Column, table } from "../terminal/table.ts";
import { details, grouped, lines, localTime, paragraphs } from "../terminal/text.ts";

export const HASH_DIGITS = 12;
const COLOURS: Partial<Record<Run["state"], Colour>> = {
  needs_approval: "yellow",
  waiting: "yellow",
  succeeded: "green",
  failed: "red",
  timed_out: "red",
  lost: "red",
  stopped: "dim",
};

function duration(seconds: number): string {
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const colourOf = (run: Run): Colour | undefined => (run.interrupted ? "yellow" : COLOURS[run.state]);

function runLine(run: Run, { out }: Cli): string {
  return `${out.paint("cyan", displayId(run))}  ${out.paint(colourOf(run), line(stateName(run)))}  ${line(run.title)}`;
}

export async function runTable({ runs, complete }: RunList, cli: Cli, filters: Values): Promise<string> {
  const filtered = Object.keys(filters).some((name) => !["all", "limit", "project"].includes(name));
  if (runs.length === 0)
    return filtered ? "No runs match." : `No runs. To start one: ${cli.command("tasks.run", { id: null })}`;
  const columns: Column<Run>[] = [
    { heading: "RUN", text: displayId, colour: () => "cyan" },
    { heading: "STATE", text: stateName, colour: colourOf },
    { heading: "AGENT", text: (run) => run.agent && AI_NAMES[run.agent], least: 0 },
    { heading: "COMPUTER", text: (run) => run.computer.name, least: 0 },
    { heading: "TIME", text: (run) => (run.started_at ? duration(run.seconds) : null), least: 0 },
    { heading: "TOKENS", text: (run) => (run.tokens ? grouped(run.tokens) : null), least: 0 },
    { heading: "TITLE", text: (run) => run.title, least: 20 },
    { heading: "NOW", text: (run) => run.waits_for ?? run.step, least: 0 },
  ];
  return `${await table(cli.out, runs, columns)}${complete ? "" : "\nThere are more. Use --limit or --all."}`;
}

type Request = { hash: string; text: string; decides: boolean };

/** What a run asks of a person, in full. Each request ends with the commands that answer it. */
export function requestsOf(run: Run, cli: Cli): Request[] {
  const { question, approval } = run;
  const id = displayId(run);
  const verdict = (hash: string): string =>
    run.can_approve
      ? `To allow it: ${cli.command("runs.approve", { id, hash: hash.slice(0, HASH_DIGITS) })}\nTo refuse: ${cli.command("runs.deny", { id })}`
      : `Only ${line(run.computer.owner)}, whose computer it is, can approve this.`;
  const requests: Request[] = [];
  if (question) {
    const decides = question.kind === "permission";
    const answer = decides ? verdict(question.hash) : `To answer: ${cli.command("runs.answer", { id, message: null })}`;
    requests.push({ hash: question.hash, decides, text: `It asks:\n${block(question.text, "  | ")}\n${answer}` });
  }
  if (approval) {
    const texts = approval.texts?.map(
      ({ task, kind, written_by, text }) => `${task} ${kind}, by ${line(written_by)}:\n${block(text, "  | ")}`,
    );
    const text = lines("This reaches no agent until it is approved:", texts, verdict(approval.hash));
    requests.push({ hash: approval.hash, decides: true, text });
  }
  return requests;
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
    ["Continues", run.continues && displayLike(run, run.continues)],
    ["Time", run.started_at !== null && `${duration(run.seconds)}${usual}`],
    ["Time limit", run.deadline !== null && localTime(run.deadline)],
    ["Tokens", run.tokens > 0 && grouped(run.tokens)],
    ["Snoozed until", !!question?.snoozed_until && localTime(question.snoozed_until)],
    ["Times out", question && localTime(question.expires_at)],
    ["Branch", run.branch],
    ["Pull request", run.pull_request_url && line(run.pull_request_url)],
  ]);
  const requests = requestsOf(run, cli).map(({ text }) => text);
  const next =
    run.state === "succeeded" &&
    `To review it: ${cli.command("tasks.review", { id: displayLike(run, run.task_short_id) })}`;
  return paragraphs(`${runLine(run, cli)}\n${facts}`, requests, next);
}

/** A runner that is up takes the run a moment later, and may then ask for an approval. */
export function sentRun(output: { run: Run }, cli: Cli): string {
  const { state, waits_for } = output.run;
  const next = `To see how it goes: ${cli.command("runs.show", { id: displayId(output.run) })}`;
  return paragraphs(runDetails(output, cli), state === "queued" && !waits_for && next);
}

/** For commands that only hand something to a run. Its state is left out, since the runner has yet to act. */
export const acknowledge =
  (done: string) =>
  ({ run }: { run: Run }, cli: Cli): string => {
    const idle = !run.computer.online && run.can_approve && run.waits_for;
    const next =
      idle &&
      `${line(idle)} To go on without one: ${cli.command("tasks.run", { id: displayLike(run, run.task_short_id) })}`;
    return lines(`${cli.out.paint("cyan", displayId(run))}  ${line(run.title)}`, done, next);
  };

type Figures = OutputOf<"runs.insight">["total"];
type Row = Figures & { name: string };

export async function insightText(insight: OutputOf<"runs.insight">, cli: Cli): Promise<string> {
  const { total, agents, skills, with_skill, without_skill } = insight;
  if (total.runs === 0) return `No run has ended in that time. To start one: ${cli.command("tasks.run", { id: null })}`;
  const section = (heading: string, rows: Row[]): Promise<string> =>
    table(cli.out, rows, [
      { heading, text: ({ name }) => name, least: 16 },
      { heading: "RUNS", text: ({ runs }) => grouped(runs) },
      { heading: "SUCCESS", text: ({ success_rate: rate }) => (rate === null ? "-" : `${Math.round(100 * rate)}%`) },
      { heading: "MEDIAN TIME", text: ({ median_seconds: time }) => (time === null ? "-" : duration(time)) },
      { heading: "MEDIAN TOKENS", text: ({ median_tokens }) => grouped(median_tokens) },
      { heading: "ALL TOKENS", text: ({ total_tokens }) => grouped(total_tokens), least: 0 },
    ]);
  const byAgent = agents.map((figures): Row => ({ ...figures, name: AI_NAMES[figures.agent] }));
  const bySkill = skills.flatMap(({ skill, without, ...figures }): Row[] => [
    { ...figures, name: skill },
    ...(without?.runs ? [{ ...without, name: "  same agents, no skill" }] : []),
  ]);
  bySkill.push({ ...with_skill, name: "Any skill" }, { ...without_skill, name: "No skill" });
  byAgent.push({ ...total, name: "All" });
  return paragraphs(await section("AGENT", byAgent), skills.length > 0 && (await section("SKILL", bySkill)));
}
