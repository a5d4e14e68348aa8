import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { rowKey } from "../rows.ts";
import { BRIDGE_LINK, PEOPLE, ROLES, WEB_PUSH_KIND } from "../vocabulary.ts";
import { type Judging, type Rule, requireBase } from "./rule.ts";

type RecordName = { kind: string; id: string };

const isSubscription = (kind: string, { log }: Judging): boolean =>
  kind === WEB_PUSH_KIND && log.kind === "project" && log.rules > 1;

/** From version 2, any device of a project may say whether it has push on. */
export const isOwnSubscription = ({ kind, id }: RecordName, judging: Judging): boolean =>
  isSubscription(kind, judging) && id === judging.commit.device;

/** A profile is its member's own, settings are the owners', only people publish, and any other kind is open to all who write. */
function checkWriter({ kind, id }: RecordName, judging: Judging): void {
  const { commit, author } = judging;
  if (isOwnSubscription({ kind, id }, judging)) return;
  // The record has writers tell the relay whom their texts name, which is for nobody else to choose.
  if (isSubscription(kind, judging)) fail("FORBIDDEN", "Only that device can say whether it has push on.");
  const writes = kind === BRIDGE_LINK ? author.role === "member" : kind !== "settings" && author.role !== "viewer";
  const allowed = author.role === "owner" || (kind === "profile" ? id === commit.account : writes);
  if (!allowed) fail("FORBIDDEN", `The role ${author.role} cannot change this ${kind} record.`);
}

function reads({ kind, id }: RecordName): string[] {
  return [rowKey.record(kind, id)];
}

export const putRecord: Rule<ChangeOf<"record.put">> = {
  roles: ROLES,
  content: true,
  reads,
  apply(change, judging) {
    checkWriter(change, judging);
    const key = rowKey.record(change.kind, change.id);
    const row = judging.get(key);
    requireBase(change.base, row?.version ?? 0, `The ${change.kind} record`);
    const account = row && !row.deleted ? row.account : judging.commit.account;
    judging.set(key, { version: change.base + 1, account, at: judging.at, deleted: false });
  },
};

export const deleteRecord: Rule<ChangeOf<"record.delete">> = {
  roles: PEOPLE,
  anyRole: isOwnSubscription,
  reads,
  apply(change, judging) {
    checkWriter(change, judging);
    const key = rowKey.record(change.kind, change.id);
    const row = judging.get(key);
    if (!row || row.deleted) fail("NOT_FOUND", `There is no such ${change.kind} record.`);
    requireBase(change.base, row.version, `The ${change.kind} record`);
    judging.set(key, { ...row, version: row.version + 1, deleted: true });
  },
};
