import { fail, LONGEST_CODE_SECONDS, ROLES } from "@openmates/protocol";
import * as z from "zod/mini";
import { requireOwnAccount } from "../account/catalog.ts";
import type { Session } from "../session.ts";
import { about, choice, flag, optional, shortText } from "./fields.ts";
import { type Context, operation } from "./operation.ts";
import { describeProject } from "./projects.ts";

const DAY_SECONDS = 24 * 60 * 60;
const TOKEN_SECONDS = 30 * DAY_SECONDS;
const SPAN_SECONDS: Record<string, number> = { m: 60, h: 3600, d: DAY_SECONDS, w: 7 * DAY_SECONDS };

const members = () => import("../team/members.ts");
const invitations = () => import("../team/invitations.ts");
const tokens = () => import("../team/tokens.ts");

const member = () => about(z.string(), "A member's name, or the start of their account's id");
const expires = (byDefault: string) =>
  optional(
    z.union([z.string(), z.int()]),
    `When it ends: a date, or a span such as 12h or 90d (default: ${byDefault})`,
  );
export const personName = (description: string) => optional(shortText("name", 100), description);
export const waitFlag = () => flag("Wait until the other side has acted");
export const insecureFlag = () => flag("Allow plain HTTP to another computer");

async function secondsUntil(session: Session, typed: string | number | undefined, byDefault: number): Promise<number> {
  if (typed === undefined) return byDefault;
  const now = session.now();
  const [, count, unit = ""] = /^(\d{1,4}) ?([mhdw])$/i.exec(String(typed).trim()) ?? [];
  const seconds = count
    ? Number(count) * (SPAN_SECONDS[unit.toLowerCase()] ?? 0)
    : (await (await import("../tasks/when.ts")).parseInstant(typed, now)) - now;
  return seconds > 0 ? seconds : fail("USAGE", `"${typed}" is not in the future.`);
}

/** Admits whoever answers this device's codes for a log, until none is left, or not the one named. */
export async function waitForAnswers({ session, signal }: Context, log: string, id?: string): Promise<void> {
  const { attendInvitation, presentInvitation } = await invitations();
  await (await import("../team/poll.ts")).poll(async () => {
    const open = ((await session.catalog()).invitations ?? []).filter(
      (invitation) => invitation.log === log && (!id || presentInvitation(invitation).invite_id === id),
    );
    for (const invitation of open) await attendInvitation(session, invitation);
    return open.length === 0;
  }, signal);
}

function onOrOff(description: string) {
  const word = choice("setting", ["on", "off"], { true: "on", yes: "on", false: "off", no: "off" });
  const asBoolean = z.pipe(
    word,
    z.transform((setting) => setting === "on"),
  );
  return optional(z.union([z.boolean(), asBoolean]), `${description}: on or off`);
}

export const teamOperations = {
  "projects.members": operation({
    description: "List a project's members",
    access: "read",
    args: [],
    input: () => ({}),
    run: async (_, { project }) => ({ members: await (await project()).read((await members()).listMembers) }),
  }),
  "projects.invite": operation({
    description: "Make a code that lets one person join the project",
    access: "person",
    args: [],
    input: () => ({
      role: optional(choice("role", ROLES), "What they may do (default: member)"),
      expires: expires("a day"),
    }),
    async run(input, context) {
      const { invite, requireSharedRelay, INVITATION_SECONDS } = await invitations();
      const { requireOwner } = await members();
      const project = await context.project();
      requireSharedRelay(project.isEmbedded, `The project ${project.name}`);
      const seconds = await secondsUntil(context.session, input.expires, INVITATION_SECONDS);
      if (seconds > LONGEST_CODE_SECONDS) fail("LIMIT_EXCEEDED", "An invitation can last at most 30 days.");
      await project.sync();
      await project.local.read((view) => requireOwner(view, "invite"));
      return invite(project, seconds, input.role ?? "member");
    },
  }),
  "projects.invites": operation({
    description: "List the open invitations that this computer made",
    access: "person",
    args: [],
    input: () => ({
      revoke: optional(z.string(), "Withdraw the invitation with this id"),
      waitFor: optional(z.string(), "Wait until the invitation with this id is used or ends"),
    }),
    async run(input, context) {
      const { presentInvitation, withdraw } = await invitations();
      const { session } = context;
      const open = async (id: string) => ((await session.catalog()).invitations ?? []).filter(({ log }) => log === id);
      if (input.revoke !== undefined) {
        // Before the project is opened, which would admit whoever has answered.
        const wanted = input.revoke.trim().toLowerCase();
        const all = (await session.catalog()).invitations ?? [];
        const found = all.find((invitation) => presentInvitation(invitation).invite_id === wanted);
        await withdraw(session, found ?? fail("NOT_FOUND", `There is no open invitation ${input.revoke}.`));
      }
      const { id } = await context.project();
      if (input.waitFor) await waitForAnswers(context, id, input.waitFor);
      return { invites: (await open(id)).map(presentInvitation) };
    },
  }),
  "projects.join": operation({
    description: "Join a project with an invitation code",
    access: "person",
    args: ["code"],
    input: () => ({
      code: about(z.string(), "The code from: openmates projects invite"),
      name: personName("Your name, as its members will see it"),
      wait: waitFlag(),
      insecure: insecureFlag(),
    }),
    async run(input, { session, signal }) {
      requireOwnAccount(session);
      const code = (await import("../team/code.ts")).decodeCode("invitation", input.code);
      const { answerCode } = await import("../team/joining.ts");
      const { userName, proof } = await session.catalog();
      const name = input.name ? (await members()).requireUsableName(input.name) : userName;
      const joined = await answerCode(session, code, { proof, name }, { ...input, signal });
      return { pending: !joined, project: joined ? await describeProject(session, code.log) : null };
    },
  }),
  "projects.remove": operation({
    description: "Remove a member, and change the project's key",
    access: "person",
    args: ["member"],
    input: () => ({ member: member() }),
    async run(input, { project }) {
      const { removeMember, requireMember } = await members();
      return removeMember(await project(), (view) => requireMember(view, input.member));
    },
  }),
  "projects.leave": operation({
    description: "Leave a project. What this computer has read stays readable",
    access: "person",
    args: [],
    input: () => ({}),
    async run(_, { project }) {
      const { removeMember, requireMember } = await members();
      return removeMember(await project(), (view) => requireMember(view, "me"));
    },
  }),
  "projects.role": operation({
    description: "Change a member's role",
    access: "person",
    args: ["member", "role"],
    input: () => ({ member: member(), role: about(choice("role", ROLES), "The new role") }),
    run: async (input, { project }) => ({
      member: await (await members()).changeRole(await project(), input.member, input.role),
    }),
  }),
  "projects.settings": operation({
    description: "Show or change a project's settings",
    access: "person",
    agentShell: ["name"],
    args: [],
    input: () => ({
      name: optional(shortText("project's name", 100), "Rename it, for all members"),
      review: onOrOff("Whether an AI's finished work waits for a person"),
      autoClaim: onOrOff("Whether new tasks with no assignee are offered to any free runner"),
    }),
    async run(input, context) {
      // Otherwise a thread that may not approve its own work could simply do without approval.
      const { changeSettings, followRename, readSettings } = await import("../team/settings.ts");
      const project = await context.project();
      const patch = { name: input.name?.trim(), review: input.review, auto_claim: input.autoClaim };
      const changes = Object.values(patch).some((value) => value !== undefined);
      const settings = await (changes ? changeSettings(project, patch) : project.read(readSettings));
      await followRename(project);
      return { settings };
    },
  }),
  "tokens.create": operation({
    description: "Make an OPENMATES_TOKEN for CI or a container: one project, one role, an expiry",
    access: "person",
    args: [],
    input: () => ({
      role: optional(choice("role for a token", ["member", "agent", "viewer"]), "What it may do (default: agent)"),
      expires: expires("30 days"),
      name: personName("The name that its work appears under"),
    }),
    async run(input, context) {
      const { session } = context;
      const project = await context.project();
      (await invitations()).requireSharedRelay(project.isEmbedded, `The project ${project.name}`);
      const seconds = await secondsUntil(session, input.expires, TOKEN_SECONDS);
      const name = (await members()).requireUsableName(input.name ?? "token");
      return (await tokens()).createToken(project, {
        name,
        role: input.role ?? "agent",
        expires: session.now() + seconds,
      });
    },
  }),
  "tokens.list": operation({
    description: "List a project's tokens",
    access: "person",
    agentShell: [],
    args: [],
    input: () => ({}),
    run: async (_, { project }) => ({ tokens: await (await project()).read((await tokens()).listTokens) }),
  }),
  "tokens.revoke": operation({
    description: "End a token, and change the project's key",
    access: "person",
    args: ["token"],
    input: () => ({ token: about(z.string(), "Its name or id") }),
    async run(input, { project }) {
      const { presentToken, requireToken } = await tokens();
      const { removeMember } = await members();
      const { removed, head } = await removeMember(await project(), (view) => requireToken(view, input.token));
      return { revoked: presentToken(removed), head };
    },
  }),
};
