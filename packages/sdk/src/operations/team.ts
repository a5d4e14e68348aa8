import { fail, LONGEST_CODE_SECONDS, ROLES } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, choice, date, flag, optional, shortText } from "../input/fields.ts";
import type { Admission, OpenInvite } from "../joining/admission.ts";
import type { NewInvitation } from "../joining/invitations.ts";
import { requireOwnAccount } from "../project/catalog.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { syncOrThrow } from "../project/syncing.ts";
import type { ProjectView } from "../replica/view.ts";
import type { HeadReport } from "../team/confirmations.ts";
import type { MemberInfo, MemberRemoval } from "../team/members.ts";
import type { ProjectSettings } from "../team/settings.ts";
import type { NewToken, TokenInfo } from "../team/tokens.ts";
import { operation } from "./operation.ts";
import { describeProject, type ProjectInfo } from "./projects.ts";

/** A project's members. */
export interface MemberList {
  /** People and tokens. */
  members: MemberInfo[];
}

/** A change of a member's role. */
export interface RoleChange {
  /** The member, in the new role. */
  member: MemberInfo;
}

/** This computer's open codes. */
export interface InvitationList {
  /** The project's invitations, and then the pairing codes. */
  invites: OpenInvite[];
}

/** An admission. */
export interface AdmissionResult {
  /** Who was let in. */
  admitted: Admission;
}

/** How far a join has got. */
export interface JoinResult {
  /** True until the inviter has admitted you. */
  pending: boolean;
  /** Null while pending. */
  project: ProjectInfo | null;
  /** While pending: what the inviter needs in order to admit an owner. */
  confirmation_code: string | null;
}

/** A project's settings. */
export interface SettingsResult {
  /** As they are after any change. */
  settings: ProjectSettings;
}

/** A project's tokens. */
export interface TokenList {
  /** Those that have not been removed. */
  tokens: TokenInfo[];
}

/** The end of a token. */
export interface TokenRevocation {
  /** The token. */
  revoked: TokenInfo;
  /** For other members to check with `verify`. */
  head: string;
  /** The members whose devices have yet to confirm it. `projects.heads` follows that. */
  unconfirmed: string[];
}

const DAY_SECONDS = 24 * 60 * 60;
const TOKEN_SECONDS = 30 * DAY_SECONDS;
const SPAN_SECONDS: Record<string, number> = { m: 60, h: 3600, d: DAY_SECONDS, w: 7 * DAY_SECONDS };

const members = () => import("../team/members.ts");
const invitations = () => import("../joining/invitations.ts");
const admission = () => import("../joining/admission.ts");
const tokens = () => import("../team/tokens.ts");

const member = () => about(z.string(), "A member's name, or the start of their account's id");
const expires = (byDefault: string) =>
  optional(date(), `When it ends: a date, or a span such as 12h or 90d (default: ${byDefault})`);
export const personName = (description: string) => optional(shortText("name", 100), description);
export const waitFlag = () => flag("Wait until the other side has acted");
export const asBrowserFlag = () => flag("On a computer: take a link, and with it only a browser's powers");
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

/** Opens the project for a call that looks at who has access, or takes it away. That must let nobody in. */
const projectAsItIs = ({ session, project }: Context): Promise<Project> => session.withoutAdmitting(project);

/** Makes a change that may take access away, and then withdraws this computer's codes that it has ended. */
async function restrict<T>(context: Context, change: (project: Project) => Promise<T>): Promise<T> {
  return context.session.withoutAdmitting(async () => {
    const project = await context.project();
    const result = await change(project);
    await (await admission()).dropEndedCodes(project);
    return result;
  });
}

async function remove(project: Project, find: (view: ProjectView) => Promise<MemberInfo>): Promise<MemberRemoval> {
  const { removeMember } = await members();
  return (await import("../account/reconcile.ts")).thenListHead(project, () => removeMember(project, find));
}

async function removeNamed(context: Context, typed: string): Promise<MemberRemoval> {
  const { requireMember } = await members();
  return restrict(context, (project) => remove(project, (view) => requireMember(view, typed)));
}

async function appUrlSetting(project: Project, typed: string): Promise<string | null> {
  if (typed.trim().toLowerCase() === "none") return null;
  const url = (await import("../team/app-url.ts")).parseAppUrl(typed);
  await project.requireRules(2, "The app");
  return url;
}

function onOrOff(description: string) {
  const word = choice("setting", ["on", "off"], { true: "on", yes: "on", false: "off", no: "off" });
  const asBoolean = z.transform((setting: "on" | "off") => setting === "on");
  return optional(z.union([z.boolean(), z.pipe(word, asBoolean)]), `${description}: on or off`);
}

export const teamOperations = {
  "projects.members": operation({
    description: "List a project's members",
    access: "read",
    run: async (_, { project }): Promise<MemberList> => ({
      members: await (await project()).read((await members()).listMembers),
    }),
  }),
  "projects.heads": operation({
    description: "Show how far each device has signed for the history, and who has yet to confirm the last removal",
    access: "read",
    run: async (_, context): Promise<HeadReport> =>
      (await import("../team/confirmations.ts")).reportHeads(await projectAsItIs(context)),
  }),
  "projects.invite": operation({
    description: "Make a code that lets one person join the project",
    needsComputer: "invite anyone",
    input: () => ({
      role: optional(choice("role", ROLES), "What they may do (default: member)"),
      expires: expires("a day"),
      unattended: flag("Have an open board or a runner on this computer admit whoever answers"),
      replace: optional(z.string(), "A member who has only a browser: the newcomer takes their name and tasks"),
    }),
    async run(input, context): Promise<NewInvitation> {
      if (input.unattended && input.role === "owner")
        fail("USAGE", "An owner is admitted only by hand, so leave out unattended.", { field: "unattended" });
      const { invite, requireSharedRelay, INVITATION_SECONDS } = await invitations();
      const { invitationTerms } = await import("../joining/terms.ts");
      const project = await context.project();
      requireSharedRelay(project.isEmbedded, `The project ${project.name}`);
      const seconds = await secondsUntil(context.session, input.expires, INVITATION_SECONDS);
      if (seconds > LONGEST_CODE_SECONDS) fail("LIMIT_EXCEEDED", "An invitation can last at most 30 days.");
      await syncOrThrow(project);
      const terms = await project.local.read((view) => invitationTerms(view, input));
      return invite(project, seconds, { ...terms, unattended: input.unattended });
    },
  }),
  "projects.invites": operation({
    description: "List the open invitations and pairing codes that this computer made. It admits nobody",
    input: () => ({
      revoke: optional(z.string(), "Withdraw the invitation with this id"),
      waitFor: optional(
        z.string(),
        "Admit whoever answers the invitation with this id, and wait until it is used or ends",
      ),
    }),
    async run(input, context): Promise<InvitationList> {
      const { invitationId, openInvitations, withdraw } = await invitations();
      const { session } = context;
      if (input.revoke !== undefined) {
        const wanted = input.revoke.trim().toLowerCase();
        const found = (await openInvitations(session)).find((invitation) => invitationId(invitation) === wanted);
        await withdraw(session, found ?? fail("NOT_FOUND", `There is no open invitation ${input.revoke}.`));
      }
      const project = await projectAsItIs(context);
      if (input.waitFor) await (await admission()).waitForAnswer(context, project.id, input.waitFor);
      return { invites: await (await admission()).listCodes(project) };
    },
  }),
  "projects.admit": operation({
    description: "Admit someone who has answered an invitation. A new owner gets in only this way",
    needsComputer: "admit anyone",
    args: ["code"],
    input: () => ({
      code: about(
        z.string(),
        "The short code that their computer shows. For less than an owner, the invitation's id will do",
      ),
    }),
    run: async ({ code }, { session }): Promise<AdmissionResult> => ({
      admitted: await (await admission()).admitByCode(session, code),
    }),
  }),
  "projects.join": operation({
    description: "Join a project with an invitation code",
    args: ["code"],
    input: () => ({
      code: about(z.string(), "The invitation code or link that an owner made"),
      name: personName("Your name, as its members will see it"),
      wait: waitFlag(),
      asBrowser: asBrowserFlag(),
      insecure: insecureFlag(),
    }),
    async run(input, { session, signal }): Promise<JoinResult> {
      requireOwnAccount(session);
      const { confirmationFor, decodeCode } = await import("../codes/code.ts");
      const code = decodeCode("invitation", input.code);
      const { answerCode } = await import("../joining/joining.ts");
      const { userName, proof } = await session.catalog();
      const name = input.name ? (await members()).requireUsableName(input.name) : userName;
      const confirmation = confirmationFor(code, proof);
      const onWait = (): void =>
        session.notify("info", `If the inviter asks you for a code, give them this one: ${confirmation}`);
      const joined = await answerCode(session, code, { proof, name }, { ...input, signal, onWait });
      return {
        pending: !joined,
        project: joined ? await describeProject(session, code.log) : null,
        confirmation_code: joined ? null : confirmation,
      };
    },
  }),
  "projects.remove": operation({
    description: "Remove a member, and change the project's key",
    needsComputer: "remove a member",
    args: ["member"],
    input: () => ({ member: member() }),
    run: ({ member }, context): Promise<MemberRemoval> => removeNamed(context, member),
  }),
  "projects.leave": operation({
    description: "Leave a project, and erase your chats about it. What this computer has read stays readable",
    run: (_, context): Promise<MemberRemoval> => removeNamed(context, "me"),
  }),
  "projects.role": operation({
    description: "Change a member's role",
    needsComputer: "change a role",
    args: ["member", "role"],
    input: () => ({ member: member(), role: about(choice("role", ROLES), "The new role") }),
    async run(input, context): Promise<RoleChange> {
      const { changeRole } = await members();
      return { member: await restrict(context, (project) => changeRole(project, input.member, input.role)) };
    },
  }),
  "projects.settings": operation({
    description: "Show or change a project's settings",
    // Otherwise a thread that may not approve its own work could simply do without approval.
    agentShell: ["name"],
    input: () => ({
      name: optional(shortText("project's name", 100), "Rename it, for all members"),
      key: optional(z.string(), "What its tasks' ids start with, such as WEB for WEB-12, or none"),
      review: onOrOff("Whether an AI's finished work waits for a person"),
      autoClaim: onOrOff("Whether new tasks with no assignee are offered to any free runner"),
      appUrl: optional(z.string(), "Where the app is served, so that invitations come with a link, or none"),
    }),
    async run(input, context): Promise<SettingsResult> {
      const { changeSettings, followRename, readSettings } = await import("../team/settings.ts");
      const project = await context.project();
      const app_url = input.appUrl === undefined ? undefined : await appUrlSetting(project, input.appUrl);
      const { name, key, review, autoClaim } = input;
      const patch = { name: name?.trim(), key, review, auto_claim: autoClaim, app_url };
      const changes = Object.values(patch).some((value) => value !== undefined);
      const settings = await (changes ? changeSettings(project, patch) : project.read(readSettings));
      await followRename(project);
      if (input.key) await (await import("../team/project-key.ts")).warnOfClash(project);
      return { settings };
    },
  }),
  "tokens.create": operation({
    description: "Make an OPENMATES_TOKEN for CI or a container: one project, one role, an expiry",
    needsComputer: "make a token",
    input: () => ({
      role: optional(choice("role for a token", ["member", "agent", "viewer"]), "What it may do (default: agent)"),
      expires: expires("30 days"),
      name: personName("The name that its work appears under"),
    }),
    async run(input, context): Promise<NewToken> {
      const { session } = context;
      const project = await context.project();
      (await invitations()).requireSharedRelay(project.isEmbedded, `The project ${project.name}`);
      const seconds = await secondsUntil(session, input.expires, TOKEN_SECONDS);
      const name = (await members()).requireUsableName(input.name ?? "token");
      const { createToken } = await tokens();
      return createToken(project, { name, role: input.role ?? "agent", expires: session.now() + seconds });
    },
  }),
  "tokens.list": operation({
    description: "List a project's tokens",
    agentShell: [],
    run: async (_, context): Promise<TokenList> => ({
      tokens: await (await projectAsItIs(context)).read((await tokens()).listTokens),
    }),
  }),
  "tokens.revoke": operation({
    description: "End a token, and change the project's key",
    needsComputer: "end a token",
    args: ["token"],
    input: () => ({ token: about(z.string(), "Its name or id") }),
    async run(input, context): Promise<TokenRevocation> {
      const { presentToken, requireToken } = await tokens();
      const { removed, ...rest } = await remove(await projectAsItIs(context), (view) =>
        requireToken(view, input.token),
      );
      return { revoked: presentToken(removed), ...rest };
    },
  }),
};
