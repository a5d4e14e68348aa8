import { displayId, PRIORITIES } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf, type Values } from "../core/command.ts";
import { approving, shortHash } from "../input/approval.ts";
import { readSecret, secretFile } from "../input/secrets.ts";
import { block, line } from "../terminal/exact.ts";
import { table } from "../terminal/table.ts";
import { details, paragraphs, plural } from "../terminal/text.ts";

type Schedule = OutputOf<"schedules.show">["schedule"];

const clocks = new Map<string | undefined, Intl.DateTimeFormat>();

/** As the clocks of the zone show it. */
function timeIn(timeZone: string | undefined, seconds: number): string {
  const clock =
    clocks.get(timeZone) ?? new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
  clocks.set(timeZone, clock);
  return clock.format(seconds * 1000);
}

const whenText = ({ when, cron, zone }: Schedule): string => (cron ? `${when}, ${zone}` : when);

const waitingText = ({ waiting }: Schedule): string => (waiting ? plural(waiting, "delivery", "deliveries") : "");

const nextText = ({ paused, zone, next_times: [next] }: Schedule): string =>
  paused ? "paused" : next ? timeIn(zone, next) : "";

function workerText({ runs, agent, model, skill, assignee_name }: Schedule): string {
  const named = [agent?.replace("_", "-"), model && `model ${model}`, skill && `skill ${skill}`];
  return runs ? named.filter(Boolean).join(", ") : (assignee_name ?? "");
}

function scheduleText(schedule: Schedule, cli: Cli): string {
  const { schedule_id: id, zone, due_in_days: dueIn } = schedule;
  const approve = cli.command("schedules.approve", { id, hash: shortHash(schedule.hash) });
  const receivers = line(schedule.receivers.join(", ")) + (schedule.receives_here ? "" : " (not on this computer)");
  return details([
    ["Schedule", `${id}  ${line(schedule.title)}`],
    ["When", line(whenText(schedule)) + (schedule.paused ? " (paused)" : "")],
    ["On hold", schedule.hold && line(schedule.hold)],
    ["Next", schedule.next_times.map((time) => timeIn(zone, time)).join("\n")],
    ["URL", schedule.webhook_url && line(schedule.webhook_url)],
    ["Received by", schedule.webhook_url && receivers],
    ["Waiting", waitingText(schedule)],
    [schedule.runs ? "Run with" : "For", line(workerText(schedule))],
    ["Due", dueIn !== null && (dueIn === 0 ? "the same day" : `after ${dueIn} d`)],
    ["Priority", schedule.priority > 0 && PRIORITIES[schedule.priority]],
    ["Labels", line(schedule.labels.join(", "))],
    ["Criteria", schedule.criteria.map(line).join("\n")],
    ["Details", schedule.description && block(schedule.description)],
    ["Written by", schedule.needs_approval && line(schedule.authors.join("; "))],
    ["Approval", schedule.needs_approval && `This computer's runner passes it over until: ${approve}`],
  ]);
}

function savedText({ schedule, webhook }: OutputOf<"schedules.create">, cli: Cli, { secretFile }: Values): string {
  const text = scheduleText(schedule, cli);
  if (!webhook && !secretFile) return text;
  const consent = `A run asks before a delivery's body reaches its agent. To stop that: ${cli.command("runner.trust", { origin: "webhook" })}`;
  if (!webhook)
    return paragraphs(text, "It takes deliveries that are signed with the sender's secret.", schedule.runs && consent);
  const theirs = `If the sender issues its own: ${cli.command("schedules.rotate", { id: schedule.schedule_id, secret: null })}`;
  const secret = `Its secret, which is not shown again:\n  ${webhook.secret}`;
  return paragraphs(text, secret, `To try it:\n  ${line(webhook.curl)}`, theirs, schedule.runs && consent);
}

/** A flag's value would show in the list of processes and in the shell's history. */
function secretFromFile(name: "schedules.create" | "schedules.rotate") {
  return {
    hidden: ["secret"],
    placeholders: { secret: "--secret-file -" },
    fields: () => ({ secretFile: secretFile("the signing secret that the webhook's sender issued") }),
    run: async ({ secretFile: file, ...values }: Values, cli: Cli) =>
      cli.call(name, { ...values, secret: await readSecret(cli, file, "The sender's secret (not shown)") }),
  };
}

export const scheduleCommands = fromOperations({
  "schedules.create": {
    ...secretFromFile("schedules.create"),
    args: ["title"],
    examples: [
      'schedules create "Water the plants" --every weekly --on monday --at 9am --assign user',
      'schedules create "Update dependencies" --cron "0 3 1 * *" --zone Europe/Berlin --agent codex',
      'schedules create "Triage the alert" --webhook --skill fix-bug',
    ],
    print(saved, cli, values) {
      const runner = `Its tasks are made while a runner is up: ${cli.command("runner.start")}`;
      return paragraphs(savedText(saved, cli, values), saved.schedule.runs && runner);
    },
  },
  "schedules.edit": { examples: ['schedules edit "Water the plants" --at 18:00'], print: savedText },
  "schedules.list": {
    print: ({ schedules }, cli) =>
      schedules.length === 0
        ? `No schedules. To make one: ${cli.command("schedules.create", { title: "Weekly review", every: "weekly" })}`
        : table(cli.out, schedules, [
            { heading: "ID", text: (schedule) => schedule.schedule_id },
            { heading: "TITLE", text: (schedule) => schedule.title, least: 20 },
            { heading: "WHEN", text: whenText, least: 20 },
            { heading: "NEXT", text: (own) => (own.waiting ? `${waitingText(own)} waiting` : nextText(own)) },
            {
              heading: "FOR",
              text: (own) => (own.needs_approval ? "needs approval here" : workerText(own)),
              least: 10,
            },
          ]),
  },
  "schedules.show": { print: ({ schedule }, cli) => scheduleText(schedule, cli) },
  "schedules.pause": { print: ({ schedule }) => `Paused ${line(schedule.title)}.` },
  "schedules.resume": { print: savedText },
  "schedules.rotate": {
    ...secretFromFile("schedules.rotate"),
    examples: ['schedules rotate "Triage the alert" --secret-file -'],
    print: savedText,
  },
  "schedules.run": {
    print: ({ occurrence: made }, cli) =>
      `Created ${displayId(made)}.${made.run_state ? ` Its run is queued on this computer. With no runner up: ${cli.command("tasks.run", { id: displayId(made) })}` : ""}`,
  },
  "schedules.history": {
    print: ({ occurrences }, { out }) =>
      occurrences.length === 0
        ? "It has made no task yet."
        : table(out, occurrences, [
            { heading: "TIME", text: (entry) => timeIn(undefined, entry.scheduled_at) },
            { heading: "TRIGGER", text: (entry) => entry.trigger },
            { heading: "TASK", text: (entry) => displayId(entry) ?? "deleted" },
            { heading: "STATUS", text: (entry) => entry.status ?? "" },
            { heading: "RUN", text: (entry) => (entry.run_interrupted ? "interrupted" : (entry.run_state ?? "")) },
          ]),
  },
  "schedules.approve": {
    ...approving("schedules.approve", async (values, cli) => {
      const { schedule } = await cli.call("schedules.show", values);
      return { text: scheduleText(schedule, cli), hash: schedule.hash };
    }),
    print: ({ schedule }) => `Approved ${line(schedule.title)} on this computer.`,
  },
  "schedules.delete": { print: () => "The schedule is erased. Its tasks stay." },
});
