import {
  ACTIVE_AIS,
  type ActiveAi,
  type Assignee,
  type DeviceRow,
  fail,
  type Role,
  type RosterRow,
  rowKey,
} from "@openmates/protocol";
import { normalWord } from "../input/fields.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { PROFILE } from "./records.ts";

/** The name that a member gave themselves, or the start of their account's id. */
export async function memberName(view: ProjectView, account: string): Promise<string> {
  const name = (await PROFILE.read(view, account))?.value.name;
  return name?.trim() ? name.slice(0, 200) : account.slice(0, 8);
}

export async function memberNames(
  view: ProjectView,
  accounts: Iterable<string | undefined>,
): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const account of new Set(accounts)) if (account) names.set(account, await memberName(view, account));
  return names;
}

/** A current member, by name or by the start of their account's id. */
export async function resolveMember(view: ProjectView, typed: string): Promise<string | undefined> {
  const wanted = typed.trim().normalize().toLowerCase();
  const names = [...(await memberNames(view, Object.keys(await rosterOf(view))))];
  // Ids come first, since anyone can take a name that looks like one.
  const byId = wanted.length >= 8 ? names.filter(([account]) => account.startsWith(wanted)) : [];
  const matches = byId.length > 0 ? byId : names.filter(([, name]) => name.normalize().toLowerCase() === wanted);
  if (matches.length > 1) {
    const ids = matches.map(([account]) => account.slice(0, 16)).join(", ");
    fail("AMBIGUOUS_ID", `Several members are called "${typed}". Use an account's id: ${ids}.`);
  }
  return matches[0]?.[0];
}

export function parseAi(typed: string): ActiveAi | undefined {
  const word = normalWord(typed);
  return word === "external_ai" ? "codex" : ACTIVE_AIS.find((ai) => ai === word);
}

export const meansSelf = (typed: string): boolean => ["user", "me"].includes(normalWord(typed));
const meansNobody = (typed: string): boolean => ["unassigned", "none"].includes(normalWord(typed));

/** Whether `resolveAssignee` would take the name for something other than a member. */
export function isReservedName(name: string): boolean {
  return meansSelf(name) || meansNobody(name) || !!parseAi(name) || normalWord(name) === "opencode";
}

export async function resolveAssignee(view: ProjectView, typed: string): Promise<Assignee> {
  if (meansNobody(typed)) return null;
  if (meansSelf(typed)) return { account: view.account };
  const ai = parseAi(typed);
  if (ai) return { ai };
  if (normalWord(typed) === "opencode")
    fail("FORBIDDEN", "OpenCode's old records stay readable, but it cannot be assigned new work.");
  const account = await resolveMember(view, typed);
  if (account) return { account };
  const others = ACTIVE_AIS.map((name) => name.replace("_", "-")).join(", ");
  return fail("USAGE", `"${typed}" is nobody in this project. Use user, a member's name, ${others} or unassigned.`);
}

export async function rosterOf(view: ProjectView): Promise<RosterRow> {
  return (await view.log.row(rowKey.roster)) ?? {};
}

/** Null for one who is not, or no longer, a member. */
export async function roleOf(view: ProjectView, account = view.account): Promise<Role | null> {
  return (await view.memberState(account))?.role ?? null;
}

/** Whether the log marks a device as a browser. */
export async function isBrowser(view: ProjectView, device = view.device): Promise<boolean> {
  return !!(await view.deviceState(device))?.browser;
}

/** Every device that the log ever had, by id. */
export async function deviceRows({ log }: ProjectView): Promise<Map<string, DeviceRow>> {
  const start = rowKey.device("");
  return new Map(
    (await log.rowRange<DeviceRow>(withPrefix(start))).map(([key, row]) => [key.slice(start.length), row]),
  );
}
