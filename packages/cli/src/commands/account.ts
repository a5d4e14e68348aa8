import { fail, flag } from "@openmates/host";
import { pairedBrowser } from "@openmates/web/shared/paired";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { readPossiblyEmpty } from "../input/text-file.ts";
import { type Column, table } from "../terminal/table.ts";
import { line, localTime } from "../terminal/text.ts";
import { linkText, NOT_ADMITTED_YET, waiting } from "./team.ts";

const WORDS_PER_LINE = 6;
const LISTED_AT_REMOVAL = 50;

type Held = OutputOf<"devices.remove">["held"][number];

/** Never a flag, which the shell's history and the list of processes would show. */
async function readPhrase(cli: Cli, question: string): Promise<string> {
  const phrase = await (cli.interactive ? cli.ask(question) : readPossiblyEmpty("-"));
  return phrase.trim() ? phrase : fail("USAGE", "Type the recovery phrase on a terminal, or pass it on stdin.");
}

async function pairingText({ code, link, projects, expires_at }: OutputOf<"devices.pair">, cli: Cli): Promise<string> {
  const forBrowsers = await linkText(link, projects.join(", "), cli);
  return `On the other computer, before ${localTime(expires_at)}, run:\n\n  openmates login ${code}\n${forBrowsers}`;
}

async function askToTrust({ device_id: device, name }: OutputOf<"devices.allow">["device"], cli: Cli): Promise<void> {
  const message =
    "A trusted browser can start agents on this computer, answer them and approve their work. " +
    "So can whoever serves the app to it.";
  cli.notify({ kind: "info", message });
  const isTrusted = await cli.confirm(`Trust ${line(name)} on this computer?`);
  await cli.call(isTrusted ? "runner.trust" : "runner.untrust", { device });
}

function phraseText({ phrase, needs_backup }: Omit<OutputOf<"recovery.create">, "spare">, cli: Cli): string {
  const words = phrase.split(" ").map((word, index) => `${String(index + 1).padStart(2)} ${word.padEnd(9)}`);
  const lines: string[] = [];
  while (words.length > 0) lines.push(words.splice(0, WORDS_PER_LINE).join(" ").trimEnd());
  const way = needs_backup
    ? "Some of your data is only on this computer, so also keep a file elsewhere: openmates backup FILE"
    : "If every computer is lost, run: openmates login --recovery --relay URL";
  const message = `Write these words on paper. They are shown only now, and whoever has them has your account.\n${way}\n`;
  cli.notify({ kind: "info", message });
  return cli.out.isTerminal ? lines.join("\n") : phrase;
}

/** All but the phrase goes to stderr, so that a pipe gets the words alone. */
function replacementText(replaced: OutputOf<"account.replace">, cli: Cli): string {
  const say = (kind: "info" | "warning", message: string): void => cli.notify({ kind, message });
  const stuck = replaced.beyond_reach.join(", ");
  if (stuck) {
    say(
      "warning",
      `Your account is replaced, but the old phrase still opens these, which this computer was shut out of: ${stuck}. ` +
        "Ask an owner to remove you and invite you again.",
    );
  } else say("info", "Your account is replaced. The old phrase opens nothing new, but it still opens old backups.");
  for (const { project, role, kept, ended_tokens, admitted_elsewhere } of replaced.projects) {
    if (!kept)
      say("warning", `You have left ${project}. Ask an owner to run: openmates projects invite --role ${role}`);
    if (ended_tokens.length > 0) say("warning", `These tokens of ${project} have ended: ${ended_tokens.join(", ")}.`);
    if (admitted_elsewhere.length > 0)
      say(
        "warning",
        `Your other devices admitted these to ${project}. Check that you know them: ${admitted_elsewhere.join(", ")}.`,
      );
  }
  if (replaced.ended_devices.length > 0) {
    say(
      "warning",
      `These devices are shut out: ${replaced.ended_devices.join(", ")}. Log each of yours out, and pair it again. ` +
        "What they wrote needs approval until you vouch for them: openmates devices removed",
    );
  }
  return phraseText(replaced, cli);
}

async function heldText(held: Held[], devices: string[], { out }: Cli, most = held.length): Promise<string> {
  const ids = devices.map((id) => id.slice(0, 16)).join(" ");
  const columns: Column<Held>[] = [
    { heading: "PROJECT", text: ({ project }) => project, least: 10 },
    { heading: "KIND", text: ({ kind }) => kind },
    { heading: "ID", text: ({ id }) => id, colour: () => "cyan" },
    { heading: "TITLE", text: ({ title }) => title, least: 30 },
  ];
  return [
    await table(out, held.slice(0, most), columns),
    ...(held.length > most ? [`And ${held.length - most} more: openmates devices removed`] : []),
    `If it was only retired: openmates devices vouch ${ids}`,
    `If it was lost or stolen: openmates devices distrust ${ids}`,
  ].join("\n");
}

export const accountCommands = fromOperations({
  "devices.list": {
    print({ devices }, { out }) {
      const nameOf = (id: string): string => devices.find(({ device_id }) => device_id === id)?.name ?? id.slice(0, 16);
      return table(out, devices, [
        { heading: "NAME", text: ({ name, current }) => (current ? `${name} (this one)` : name), least: 20 },
        { heading: "ID", text: ({ device_id }) => device_id.slice(0, 16) },
        { heading: "BROWSER FOR", text: ({ projects }) => projects && (projects.join(", ") || "nothing"), least: 12 },
        { heading: "ADDED", text: ({ added_at }) => (added_at ? localTime(added_at) : "") },
        { heading: "BY", text: ({ added_by }) => added_by && nameOf(added_by), least: 8 },
      ]);
    },
  },
  "devices.pair": {
    examples: ["devices pair", "devices pair --projects website --projects notes"],
    async run(values, cli) {
      const pairing = await cli.call("devices.pair", values).catch(async (error) => {
        if (error.field !== "confirm" || !cli.interactive) throw error;
        cli.notify({ kind: "info", message: error.message });
        if (!(await cli.confirm("Put your account there?"))) fail("USAGE", "Nothing was changed.");
        return cli.call("devices.pair", { ...values, confirm: true });
      });
      if (!cli.interactive) return pairing;
      cli.print(await pairingText(pairing, cli));
      waiting(cli, "Waiting for it.");
      const { devices } = await cli.call("devices.list", { waitFor: pairing.invite_id });
      const browser = pairedBrowser(devices, pairing);
      if (browser) await askToTrust(browser, cli);
      return undefined;
    },
    print: async (pairing, cli) =>
      `${await pairingText(pairing, cli)}\nThen, before that time too, run here: openmates sync`,
  },
  "devices.allow": {
    examples: ["devices allow phone website"],
    print: ({ device }) => `${line(device.name)} now has: ${line(device.projects?.join(", ") ?? "")}`,
  },
  "devices.remove": {
    examples: ["devices remove old-laptop", "devices remove old-laptop --keep desktop"],
    async print({ removed, unfinished, held }, cli) {
      const done =
        `Removed ${line(removed.map(({ name }) => name).join(", "))} from your account` +
        (unfinished.length > 0
          ? `, but not yet from ${line(unfinished.join(", "))}. Your next commands keep trying.`
          : " and its projects, and changed their keys.");
      if (held.length === 0) return done;
      const ids = removed.map(({ device_id }) => device_id);
      return `${done}\n\nWhat it wrote now needs approval, and its schedules and webhooks are paused:\n${await heldText(held, ids, cli, LISTED_AT_REMOVAL)}`;
    },
  },
  "devices.removed": {
    args: ["names"],
    examples: ["devices removed", "devices removed old-laptop"],
    async print({ devices }, cli) {
      const sections: string[] = [];
      for (const { device_id, name, distrusted, held } of devices) {
        const text = held.length > 0 ? `\n${await heldText(held, [device_id], cli)}` : " nothing is on hold.";
        sections.push(`${line(name)}${distrusted ? " (distrusted)" : ""}:${text}`);
      }
      return sections.join("\n\n") || "Nothing that a removed device wrote is on hold.";
    },
  },
  "devices.vouch": {
    examples: ["devices vouch old-laptop"],
    print: ({ names, projects }) =>
      `What ${line(names.join(", "))} wrote counts again in ${line(projects.join(", "))}.`,
  },
  "devices.distrust": {
    examples: ["devices distrust stolen-laptop"],
    print: ({ names }) => `What ${line(names.join(", "))} wrote stays on hold, until you approve it piece by piece.`,
  },
  "devices.renew": {
    examples: ["devices renew", "devices renew --copy"],
    print: ({ device_id }) => `This computer has a new key, and its id is now ${device_id.slice(0, 16)}.`,
  },
  "account.replace": { examples: ["account replace", "account replace --confirm"], print: replacementText },
  login: {
    args: ["code"],
    placeholders: { phrase: "--recovery", relay: "--relay URL", backup: "--backup FILE" },
    examples: ["login omp1_…", "login --recovery --relay https://relay.example.com", "login --backup tasks.backup"],
    hidden: ["phrase"],
    fields: () => ({ recovery: flag("Use the recovery phrase, typed or on stdin, instead of a code") }),
    async run({ recovery, ...values }, cli) {
      if (recovery && values.relay === undefined && values.backup === undefined) {
        fail("USAGE", "--recovery needs --relay URL or --backup FILE.");
      }
      const needsPhrase = recovery || values.backup !== undefined;
      const phrase = needsPhrase ? await readPhrase(cli, "Recovery phrase, on one line:") : undefined;
      const first = await cli.call("login", { ...values, phrase });
      if (!first.pending || !cli.interactive) return first;
      waiting(cli, "Waiting for the other computer to admit this one.");
      return cli.call("login", { ...values, wait: true });
    },
    print: ({ pending, projects }) =>
      pending ? NOT_ADMITTED_YET : `Projects: ${line(projects.join(", ")) || "none yet"}`,
  },
  "projects.handOver": {
    examples: ["projects hand-over default-laptop"],
    print: ({ name }) => `${line(name)} now belongs to your account.`,
  },
  logout: { print: () => "Logged out. This computer's key and its copy of the tasks are erased." },
  "recovery.create": {
    placeholders: { phrase: "--replace" },
    hidden: ["phrase"],
    fields: () => ({ replace: flag("Replace the current phrase, which is typed or on stdin") }),
    async run({ replace, lost }, cli) {
      const phrase = replace ? await readPhrase(cli, "Current phrase, on one line:") : undefined;
      return cli.call("recovery.create", { lost, phrase });
    },
    print: phraseText,
  },
  backup: {
    examples: ["backup tasks.backup"],
    print: ({ file, projects }) => `Wrote ${line(projects.join(", ")) || "your account"} to ${line(file)}.`,
  },
  rename: { examples: ['rename "Sam Okafor"'], print: ({ name }) => `Others now see you as ${line(name)}.` },
});
