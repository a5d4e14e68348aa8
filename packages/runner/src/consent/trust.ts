import type { Replica } from "@openmates/sdk";
import type { Author } from "@openmates/sdk/tasks/authors";
import { rosterOf } from "@openmates/sdk/tasks/people";
import { isRemoved, removedDevices } from "@openmates/sdk/tasks/removed-devices";
import type { Trust } from "../computer/settings.ts";

/** An account writing in its own words, from `device` or from any that it has had. */
export function signer(account: string, device: string | null = null): Author {
  return { account, device, ai: null, thread: null, origin: null };
}

/** What trusts one bridge's text, or one author's there, among the trusted origins. */
export const bridgeOrigin = (source: string, author?: string): string =>
  ["bridge", source, author].filter((part) => part !== undefined).join("/");

function trustsOrigin({ origin, via }: Author, origins: string[] = []): boolean {
  if (origin === null || origins.includes(origin)) return true;
  if (origin !== "bridge" || !via) return false;
  const trusts = (author?: string): boolean => origins.includes(bridgeOrigin(via.source, author));
  return trusts() || (!!via.authors?.length && via.authors.every(trusts));
}

/** Makes the test of whether an author's text may reach an agent on this computer unasked. */
export async function trustCheck(view: Replica, trust: Trust = {}): Promise<(author: Author) => boolean> {
  const [roster, removed] = [await rosterOf(view), await removedDevices(view)];
  const trustsMember = (account: string): boolean =>
    account === view.account || (account in roster && (!!trust.all || !!trust.members?.includes(account)));
  return (author) => trustsMember(author.account) && !isRemoved(removed, author) && trustsOrigin(author, trust.origins);
}
