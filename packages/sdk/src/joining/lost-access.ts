import { accountId, devicesRemovedBy, type Head, ROLES, type Role } from "@openmates/protocol";
import { successors } from "../people/successors.ts";
import type { ProjectView } from "../replica/view.ts";

/** A point at which someone lost access to a log. They may have seen any code that was open then. */
export interface Loss {
  seq: number;
  time: number;
  what: string;
}

/**
 * Oldest first. Leaving and logging out count, since either can forestall a removal. A token's end does not,
 * nor a computer's change of key.
 */
export async function lossesOfAccess(view: ProjectView): Promise<Loss[]> {
  const { log } = view;
  const replaced = await successors(view);
  const roles = new Map<string, Role>();
  const tokens = new Set<string>();
  const losses: Loss[] = [];
  for await (const { at, time, account: author, change } of log.events("log")) {
    const [seq] = at;
    const note = (what: string): unknown => losses.push({ seq, time, what });
    if (change.type === "member.add") {
      roles.set(change.account, change.role);
      tokens.delete(change.account);
    } else if (change.type === "device.add" && change.expires !== undefined) {
      const account = accountId(change.proof.first);
      if (account !== author) tokens.add(account);
    } else if (change.type === "device.add" && change.moves) {
      roles.set(accountId(change.proof.first), roles.get(author) ?? "owner");
    } else if (change.type === "member.role") {
      // The founder has no `member.add`.
      const isLower = ROLES.indexOf(change.role) > ROLES.indexOf(roles.get(change.account) ?? "owner");
      if (isLower && !tokens.has(change.account)) note("a member's role was lowered");
      roles.set(change.account, change.role);
    } else if (change.type === "member.remove") {
      if (!tokens.has(change.account)) note(change.account === author ? "a member left" : "a member was removed");
    } else {
      for (const { device } of devicesRemovedBy(change))
        if (replaced.get(device) !== (await view.signerOf(seq))) note("a device was removed");
    }
  }
  return losses;
}

/** What has happened since `head` that ends a code which was made there, if anything has. */
export async function lossSince(view: ProjectView, head: Head): Promise<string | undefined> {
  if ((await view.log.hashAt(head.seq)) !== head.hash) return "the history was repaired";
  return (await lossesOfAccess(view)).find(({ seq }) => seq > head.seq)?.what;
}
