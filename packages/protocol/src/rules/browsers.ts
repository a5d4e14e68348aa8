import type { Change, ChangeOf, ChangeType } from "../changes.ts";
import { needsComputer } from "../errors.ts";
import { lapsedTokens, type MemberRow, rowKey } from "../rows.ts";
import { BRIDGE_LINK, WEB_PUSH_KIND } from "../vocabulary.ts";
import { isOwnSubscription } from "./records.ts";
import type { Judging } from "./rule.ts";

/** Records that settle who is trusted, what leaves the encryption, or what a computer has done. */
const COMPUTERS_RECORDS = [
  "settings",
  "vouch",
  "successor",
  "recording",
  BRIDGE_LINK,
  "moved",
  "computer",
  "active-copy",
  "report",
  "run-log",
];

/** Deleting a record erases it, and these hold nothing of a task's. */
const ERASABLE_RECORDS = ["view", "milestone", "schedule", "occurrence", "skill"];

function mayPut({ kind, id }: ChangeOf<"record.put">, { commit, log }: Judging): boolean {
  if (log.kind === "project" && kind === WEB_PUSH_KIND) return id === commit.device;
  if (log.kind === "project") return !COMPUTERS_RECORDS.includes(kind);
  // The account's computers act on its other records: they fetch projects, and let devices into them.
  return kind === "profile" || (kind === "marks" && id === commit.device);
}

function mayErase(change: ChangeOf<"record.delete">, judging: Judging): boolean {
  return (
    (judging.log.kind === "project" && ERASABLE_RECORDS.includes(change.kind)) || isOwnSubscription(change, judging)
  );
}

/** A commit's time is its author's word, so a browser removes only a token that the log shows to have lapsed. */
function mayRemove({ account }: ChangeOf<"member.remove">, { commit, get }: Judging): boolean {
  return account === commit.account || lapsedTokens(get(rowKey.roster) ?? {}, -1).includes(account);
}

/** True for everyday work. Otherwise what a browser cannot do, and any exception. */
type Limit<Of> = true | [action: string, unless?: (change: Of, judging: Judging) => boolean];

const LIMITS: { [Type in ChangeType]: Limit<ChangeOf<Type>> } = {
  "log.found": ["create a project"],
  "log.policy": ["change settings"],
  "log.rules": ["upgrade a project"],
  "log.move": ["move a project"],
  "log.arrive": ["finish a project's move"],
  "log.repair": ["repair a project"],
  // Nobody can check another device's wrap, so it could cut the recovery phrase off from the list of projects unseen.
  "epoch.start": ["change the account's key", (_, { log }) => log.kind === "project"],
  "member.add": ["admit a member"],
  "member.role": ["change a role"],
  "member.remove": ["remove another member", mayRemove],
  "device.add": ["add a device"],
  "device.remove": ["remove another device", ({ device }, { commit }) => device === commit.device],
  "grant.add": ["set up an agent for a project"],
  "task.create": true,
  "task.update": true,
  "task.delete": ["erase a task for good"],
  "task.trash": true,
  "task.restore": true,
  "comment.add": true,
  "comment.edit": true,
  "comment.delete": [
    "delete another member's comment",
    ({ task, comment }, { commit, get }) =>
      (get(rowKey.comment(task, comment))?.account ?? commit.account) === commit.account,
  ],
  "record.put": ["change this", mayPut],
  "record.delete": ["erase this", mayErase],
};

/** Refuses a change that no browser may make, whatever its account's role. */
export function checkBrowser(change: Change, judging: Judging): void {
  const limit = LIMITS[change.type] as Limit<Change>;
  if (limit !== true && !limit[1]?.(change, judging))
    needsComputer("id" in change ? `${limit[0]} ${change.kind} record` : limit[0]);
}

/** An owner's browser has a member's powers. */
export function asBrowser(author: MemberRow): MemberRow {
  return author.role === "owner" ? { ...author, role: "member" } : author;
}
