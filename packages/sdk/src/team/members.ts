import { fail, formatHead, type Role, suggest } from "@openmates/protocol";
import { PROFILE } from "../people/records.ts";
import { isReservedName, meansSelf, memberName, resolveMember, roleOf, rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import { syncOrThrow } from "../project/syncing.ts";
import type { ProjectView } from "../replica/view.ts";

/** A member of a project: a person or a token. */
export interface MemberInfo {
  /** Their account's id. */
  account_id: string;
  /** The name that they gave themselves. */
  name: string;
  /** What they may do. */
  role: Role;
  /** Whether this is your own account. */
  you: boolean;
  /** How many of their devices can read the project. */
  devices: number;
  /** How many of those are browsers, which have fewer powers. */
  browsers: number;
  /** When a token ends, in Unix seconds. Null for a person. */
  expires_at: number | null;
}

export async function listMembers(view: ProjectView): Promise<MemberInfo[]> {
  const members: MemberInfo[] = [];
  for (const [account, seat] of Object.entries(await rosterOf(view))) {
    members.push({
      account_id: account,
      name: await memberName(view, account),
      role: seat.role,
      you: account === view.account,
      devices: seat.devices.length,
      browsers: seat.browsers?.length ?? 0,
      expires_at: seat.token?.expires ?? null,
    });
  }
  return members;
}

export async function requireMember(view: ProjectView, typed: string): Promise<MemberInfo> {
  const account = meansSelf(typed) ? view.account : await resolveMember(view, typed);
  return (
    (await listMembers(view)).find(({ account_id }) => account_id === account) ??
    fail("NOT_FOUND", `No member is called "${typed}".`, suggest("See them with", "projects.members"))
  );
}

export async function requireOwner(view: ProjectView, action: string): Promise<void> {
  if ((await roleOf(view)) !== "owner") fail("FORBIDDEN", `Only an owner can ${action}.`);
}

export function requireUsableName(name: string): string {
  if (isReservedName(name)) fail("INVALID_INPUT", `"${name}" means something else as an assignee. Pick another name.`);
  return name.trim();
}

/** `wanted`, numbered if need be so that `isTaken` is false. */
export function numbered(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${wanted}-${number}`;
  return name;
}

export function sameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

/** A name for `account` that picks out nobody else. */
export async function freeMemberName(view: ProjectView, wanted: string, account: string): Promise<string> {
  const names = (await listMembers(view)).flatMap(({ account_id, name }) => (account_id === account ? [] : name));
  return numbered(wanted.trim(), (name) => isReservedName(name) || names.some((other) => sameName(other, name)));
}

/** What removing a member, or leaving, did. */
export interface MemberRemoval {
  /** Who is no longer in the project. */
  removed: MemberInfo;
  /** For the others to check with `verify`, which shows that the relay did not hide the removal. */
  head: string;
  /** The members whose devices have yet to confirm it. `projects.heads` follows that. Empty for one who leaves. */
  unconfirmed: string[];
}

/** Removes a member and changes the key in one commit. One who leaves must not know the next key, so others make it. */
export async function removeMember(
  project: Project,
  find: (view: ProjectView) => Promise<MemberInfo>,
): Promise<MemberRemoval> {
  await syncOrThrow(project);
  const removed = await project.local.read(find);
  const removal = { type: "change", change: { type: "member.remove", account: removed.account_id } } as const;
  const head = await project.write({
    queue: false,
    plan: async () => (removed.you ? [removal] : [removal, { type: "epoch" }]),
    result: (view) => view.head(),
  });
  if (removed.you) await project.session.services.onLeft?.(project);
  const unconfirmed = removed.you ? [] : await (await import("./confirmations.ts")).yetToConfirm(project);
  return { removed, head: formatHead(head), unconfirmed };
}

export async function changeRole(project: Project, typed: string, role: Role): Promise<MemberInfo> {
  let member!: MemberInfo;
  await project.land(async (view) => {
    member = await requireMember(view, typed);
    const change = { type: "member.role", account: member.account_id, role } as const;
    return member.role === role ? [] : [{ type: "change", change }];
  });
  return { ...member, role };
}

/** Lands the name in one project, keeping whatever else the profile holds. */
export function renameSelf(project: Project, wanted: string): Promise<void> {
  return project.write({
    async plan(view) {
      const value = (await PROFILE.read(view, view.account))?.value;
      const name = await freeMemberName(view, wanted, view.account);
      return value?.name === name ? [] : [PROFILE.put(view.account, { ...value, name })];
    },
    result: async () => {},
  });
}
