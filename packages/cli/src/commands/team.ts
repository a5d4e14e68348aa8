import { hasCode } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { headsText, unconfirmedText } from "../print/heads.ts";
import { table } from "../terminal/table.ts";
import { details, line, lines, localTime } from "../terminal/text.ts";

export function waiting(cli: Cli, message: string): void {
  cli.notify({ kind: "info", message: `${message} Ctrl-C stops the wait, and a later command finishes it.` });
}

export const NOT_ADMITTED_YET =
  "The code is answered. The next command on the computer that made it lets you in. After that, run: openmates sync";

const LEFT =
  "You have left, and your chats about it are erased. What this computer has read stays readable. To put it away: openmates projects archive NAME";

/** Nothing if there is no link. */
export async function linkText(link: string | null, reach: string, { out }: Cli): Promise<string> {
  return link ? (await import("../print/link.ts")).linkText(link, line(reach), out) : "";
}

async function invitationText(invitation: OutputOf<"projects.invite">, cli: Cli): Promise<string> {
  const { code, link, role, replaces, expires_at } = invitation;
  const seat = replaces ? `, in the place of ${line(replaces)}` : "";
  return (
    `Send this privately. It lets one person join as ${role}${seat}, until ${localTime(expires_at)}:\n\n` +
    `  openmates projects join ${code}\n${await linkText(link, "the project", cli)}`
  );
}

const ADMIT_AN_OWNER =
  "Their computer then shows a short code. Ask them for it, and run: openmates projects admit CODE";

/** Asks until the code is right, since one that is read out is easily mistyped. */
async function admitOwner(cli: Cli): Promise<undefined> {
  cli.notify({ kind: "info", message: "Ctrl-C stops the wait. To finish later, run: openmates projects admit CODE" });
  for (;;) {
    try {
      await cli.call("projects.admit", { code: await cli.ask("The short code that their computer shows:") });
      return;
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND")) throw error;
      cli.notify({ kind: "warning", message: error.message, next: error.next });
    }
  }
}

export const teamCommands = fromOperations({
  "projects.create": {
    examples: ["projects create website"],
    print: ({ name, current }, cli) =>
      `Created the project ${line(name)}.${current ? "" : ` Use it with --project, or link a folder to it with: ${cli.command("projects.link", { name, project: undefined })}`}`,
  },
  "projects.list": {
    bare: true,
    print: ({ projects }, { out }) =>
      projects.length === 0
        ? "No project is in use. Add --all to see archived ones."
        : table(out, projects, [
            { heading: " ", text: (project) => (project.current ? "*" : "") },
            { heading: "NAME", text: (project) => project.name, least: 20 },
            { heading: "ROLE", text: (project) => project.role ?? "none" },
            { heading: "RELAY", text: (project) => project.relay, least: 20 },
            { heading: "ARCHIVED", text: (project) => (project.archived ? "yes" : null) },
            { heading: "FOLDERS", text: (project) => project.folders.join(", "), least: 0 },
          ]),
  },
  "projects.upgrade": {
    examples: ["projects upgrade", "projects upgrade --account"],
    print: ({ name, rules_version, upgraded }) =>
      upgraded
        ? `Upgraded ${line(name)} to version ${rules_version} of the rules. Whoever uses it with an older release must now upgrade openmates-tasks. Their queued writes wait until then.`
        : `The rules of ${line(name)} are at version ${rules_version} already.`,
  },
  "projects.link": {
    examples: ["projects link website", "projects link website --default"],
    print: ({ name }, _, values) =>
      values.default ? `${line(name)} is now the default project.` : `Commands here now use ${line(name)}.`,
  },
  whoami: {
    bare: true,
    print: (me) =>
      details([
        ["Name", line(me.name)],
        ["Account", me.account_id],
        ["Device", me.browser ? `${me.device_id} (a browser)` : me.device_id],
        ["Project", `${line(me.project.name)} (${me.project.role ?? "no longer a member"})`],
        ["Relay", line(me.project.relay)],
        ["Key store", me.key_store],
        ["State folder", me.state_dir && line(me.state_dir)],
      ]),
  },
  "projects.members": {
    print: ({ members }, { out }) =>
      table(out, members, [
        { heading: "NAME", text: ({ name, you }) => (you ? `${name} (you)` : name), least: 20 },
        { heading: "ROLE", text: ({ role, expires_at }) => (expires_at ? `${role} (token)` : role) },
        { heading: "DEVICES", text: ({ devices }) => String(devices) },
        { heading: "BROWSERS", text: ({ browsers }) => (browsers > 0 ? String(browsers) : null) },
        { heading: "ACCOUNT", text: ({ account_id }) => account_id.slice(0, 16) },
      ]),
  },
  "projects.heads": { print: headsText },
  "projects.invite": {
    examples: ["projects invite", "projects invite --role viewer --expires 7d", "projects invite --replace sam"],
    async run(values, cli) {
      const invitation = await cli.call("projects.invite", values);
      if (!cli.interactive) return invitation;
      cli.print(await invitationText(invitation, cli));
      if (invitation.role === "owner") return admitOwner(cli);
      waiting(cli, `Waiting for them to join ${cli.projectName}.`);
      await cli.call("projects.invites", { project: values.project, waitFor: invitation.invite_id });
      return undefined;
    },
    print: async (invitation, cli) =>
      `${await invitationText(invitation, cli)}\n${invitation.role === "owner" ? ADMIT_AN_OWNER : "Once they have, your next command admits them."}`,
  },
  "projects.invites": {
    examples: ["projects invites", "projects invites --revoke 3fa9c1d2"],
    print: ({ invites }, { out }) =>
      invites.length === 0
        ? "No open invitations."
        : table(out, invites, [
            { heading: "ID", text: ({ invite_id }) => invite_id },
            { heading: "ROLE", text: ({ role }) => role ?? "your device" },
            { heading: "EXPIRES", text: ({ expires_at }) => localTime(expires_at) },
            { heading: "ANSWERED BY", text: ({ answered_by }) => answered_by ?? "", least: 12 },
          ]),
  },
  "projects.admit": {
    examples: ["projects admit 7K2M-9QXD-41BF"],
    print: ({ admitted }) => `Admitted ${line(admitted.name)}.`,
  },
  "projects.join": {
    examples: ["projects join omi1_… --name Sam"],
    async run(values, cli) {
      const first = await cli.call("projects.join", values);
      if (!first.pending || !cli.interactive) return first;
      waiting(cli, "Waiting for the inviter's computer to admit you.");
      return cli.call("projects.join", { ...values, wait: true });
    },
    print: ({ project, confirmation_code: code }) =>
      project
        ? `You are in ${line(project.name)} as ${project.role}.`
        : `${NOT_ADMITTED_YET}\nIf the inviter asks you for a code, give them this one: ${code}`,
  },
  "projects.remove": {
    examples: ["projects remove sam"],
    print: ({ removed, unconfirmed }, cli) =>
      removed.you
        ? LEFT
        : lines(
            `Removed ${line(removed.name)} and changed the key. They keep what they have read.`,
            unconfirmedText(unconfirmed, cli),
          ),
  },
  "projects.leave": { print: () => LEFT },
  "projects.role": {
    examples: ["projects role sam owner"],
    print: ({ member }) => `${line(member.name)} now has the role ${member.role}.`,
  },
  "projects.settings": {
    bare: true,
    examples: [
      "projects settings",
      "projects settings --name website --key WEB --review off",
      "projects settings --app-url https://tasks.example.com",
    ],
    print: ({ settings: { name, review, auto_claim, key, former_keys, app_url, ...others } }) =>
      details([
        ["Name", line(name)],
        ["Key", key ? `${key}: ids read ${key}-12` : "none: ids read TASK-12"],
        ["Former keys", former_keys?.join(", ") ?? ""],
        ["Review", review ? "on: an AI's finished work waits for a person" : "off"],
        ["Auto-claim", auto_claim === true ? "on: new tasks with no assignee are offered to any free runner" : "off"],
        ["App", app_url ?? ""],
        ...Object.entries(others).map(([key, value]): [string, string] => [line(key), line(JSON.stringify(value))]),
      ]),
  },
  "tokens.create": {
    bare: true,
    examples: ["tokens create --name ci --role agent --expires 90d"],
    // The token alone is on stdout, so that a shell can capture it.
    print({ token, name, role, expires_at }, cli) {
      const terms = `${name} works in ${cli.projectName} as ${role} until ${localTime(expires_at)}.`;
      cli.notify({ kind: "info", message: `${terms} Set this as OPENMATES_TOKEN. It is shown only now:` });
      return token;
    },
  },
  "tokens.list": {
    print: ({ tokens }, { out }) =>
      tokens.length === 0
        ? "No tokens."
        : table(out, tokens, [
            { heading: "NAME", text: ({ name }) => name, least: 20 },
            { heading: "ROLE", text: ({ role }) => role },
            { heading: "EXPIRES", text: ({ expires_at }) => localTime(expires_at) },
            { heading: "ID", text: ({ token_id }) => token_id },
          ]),
  },
  "tokens.revoke": {
    examples: ["tokens revoke ci"],
    print: ({ revoked, unconfirmed }, cli) =>
      lines(`Revoked ${line(revoked.name)} and changed the key.`, unconfirmedText(unconfirmed, cli)),
  },
});
