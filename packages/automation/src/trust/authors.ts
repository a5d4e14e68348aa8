import {
  type Author,
  deviceCheck,
  deviceRows,
  ownAccounts,
  type ProjectView,
  removedDevices,
  replacedOwners,
  rosterOf,
} from "@openmates/sdk";
import type { Trust } from "../computer/settings.ts";

/** An account writing in its own words, from `device` or from any that it has had. */
export function signer(account: string, device: string | null = null): Author {
  return { account, device, ai: null, thread: null, origin: null };
}

/** The entry in `Trust.origins` that trusts one bridge's text, or one author's there. */
export const bridgeOrigin = (source: string, author?: string): string =>
  ["bridge", source, author].filter((part) => part !== undefined).join("/");

function trustsOrigin({ origin, via }: Author, origins: string[] = []): boolean {
  if (origin === null || origins.includes(origin)) return true;
  if (origin !== "bridge" || !via) return false;
  const trusts = (author?: string): boolean => origins.includes(bridgeOrigin(via.source, author));
  return trusts() || (!!via.authors?.length && via.authors.every(trusts));
}

/** The members whom a removed device admitted, directly or through others, each with that device. A thief could let in anyone. */
export async function admittedInDoubt(view: ProjectView): Promise<Map<string, string>> {
  const [roster, removed] = [await rosterOf(view), await removedDevices(view)];
  const doubted = new Map<string, string>();
  if (removed.size === 0) return doubted;
  const [rows, replaced] = [await deviceRows(view), await replacedOwners(view)];
  for (const [, { account, addedBy }] of [...rows].sort(([, a], [, b]) => a.addedAt[0] - b.addedAt[0])) {
    const admitter = rows.get(addedBy)?.account ?? account;
    if (admitter === account) continue;
    // A member who has left is not taken for a thief, unless that was to get away from one.
    const by = removed.has(addedBy) && (admitter in roster || replaced.has(admitter)) ? addedBy : doubted.get(admitter);
    if (by && account in roster) doubted.set(account, by);
    else doubted.delete(account);
  }
  return doubted;
}

export async function memberCheck(view: ProjectView, trust: Trust = {}): Promise<(account: string) => boolean> {
  const [roster, own] = [await rosterOf(view), await ownAccounts(view)];
  const doubted = trust.all ? await admittedInDoubt(view) : undefined;
  return (account) =>
    own.includes(account) ||
    (account in roster && (doubted?.has(account) === false || !!trust.members?.includes(account)));
}

/** Makes the test of whether this computer acts on a member's text or on their approvals of work. */
export function countsHere(view: ProjectView, trust: Trust = {}): Promise<(account: string) => boolean> {
  return memberCheck(view, { ...trust, members: [...(trust.members ?? []), ...(trust.mergers ?? [])] });
}

/** Makes the test of whether an author's text may reach an agent on this computer unasked. */
export async function trustCheck(view: ProjectView, trust: Trust = {}): Promise<(author: Author) => boolean> {
  const [trustsMember, speaksFor] = [await memberCheck(view, trust), await deviceCheck(view)];
  return (author) => trustsMember(author.account) && speaksFor(author) && trustsOrigin(author, trust.origins);
}
