import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { accountId, isValidProof, provenDevice } from "../keys.ts";
import { type RosterRow, rowKey } from "../rows.ts";
import { ROLES, type Role } from "../vocabulary.ts";
import { type Judging, OWNERS, type Rule } from "./rule.ts";

export function roster({ get }: Pick<Judging, "get">): RosterRow {
  return get(rowKey.roster) ?? {};
}

function setRoster(next: RosterRow, { set }: Judging): void {
  if (!Object.values(next).some(({ role, devices }) => role === "owner" && devices.length > 0)) {
    fail("FORBIDDEN", "A project must keep an owner. Make another member an owner first.");
  }
  set(rowKey.roster, next);
}

function setRole(account: string, role: Role | null, judging: Judging): void {
  const { [account]: seat, ...others } = roster(judging);
  setRoster(role ? { ...roster(judging), [account]: { role, devices: seat?.devices ?? [] } } : others, judging);
  const [seq] = judging.at;
  const member = (seat && judging.get(rowKey.member(account))) ?? { grants: [], joinedAt: seq };
  judging.set(rowKey.member(account), { ...member, role, removedAt: role ? null : seq });
}

function requireMember(account: string, judging: Judging): RosterRow[string] {
  return roster(judging)[account] ?? fail("NOT_FOUND", "That account is not a member of this project.");
}

function memberReads({ account }: { account: string }): string[] {
  return [rowKey.roster, rowKey.member(account)];
}

export const addMember: Rule<ChangeOf<"member.add">> = {
  roles: OWNERS,
  reads: memberReads,
  apply({ account, role }, judging) {
    if (judging.log.kind !== "project") fail("INVALID_COMMIT", "An account's log has no other members.");
    if (roster(judging)[account]) fail("ALREADY_EXISTS", "That account is already a member.");
    if (judging.get(rowKey.member(account))?.removedAt === judging.at[0]) {
      fail("INVALID_COMMIT", "One commit cannot remove a member and admit them again.");
    }
    setRole(account, role, judging);
  },
};

export const changeRole: Rule<ChangeOf<"member.role">> = {
  roles: OWNERS,
  reads: memberReads,
  apply({ account, role }, judging) {
    requireMember(account, judging);
    setRole(account, role, judging);
  },
};

export const removeMember: Rule<ChangeOf<"member.remove">> = {
  roles: ROLES,
  reads: memberReads,
  apply({ account }, judging) {
    if (account !== judging.commit.account && judging.author.role !== "owner") {
      fail("FORBIDDEN", "Only an owner can remove another member.");
    }
    requireMember(account, judging);
    setRole(account, null, judging);
    judging.set(rowKey.log, { ...judging.log, needsEpoch: true });
  },
};

export const addDevice: Rule<ChangeOf<"device.add">> = {
  roles: ROLES,
  content: true,
  reads: ({ proof }) => [rowKey.roster, rowKey.device(provenDevice(proof))],
  apply({ proof, expires }, judging) {
    const { commit, at, author } = judging;
    const account = accountId(proof.first);
    const device = provenDevice(proof);
    const seat = requireMember(account, judging);
    // An owner admits a newcomer's first device. After that, only the account's own devices add to it.
    if (account !== commit.account && !(author.role === "owner" && seat.devices.length === 0)) {
      fail("FORBIDDEN", "Only an account's own devices can add another.");
    }
    const known = judging.get(rowKey.device(device));
    if (seat.devices.includes(device) || (known && (known.removedAt !== null || known.account !== account))) {
      fail("ALREADY_EXISTS", "That device is in this project already, or was removed from it.");
    }
    if (!isValidProof(proof)) fail("FORBIDDEN", "The device's certificates do not lead back to its account.");
    setRoster({ ...roster(judging), [account]: { ...seat, devices: [...seat.devices, device] } }, judging);
    judging.set(rowKey.device(device), {
      account,
      addedBy: commit.device,
      addedAt: at,
      removedAt: null,
      expires: expires ?? null,
    });
  },
};

export function dropDevice(device: string, judging: Judging): void {
  const row = judging.get(rowKey.device(device));
  if (!row || !roster(judging)[row.account]?.devices.includes(device)) {
    fail("NOT_FOUND", "That device is not in this project.");
  }
  const seat = requireMember(row.account, judging);
  const devices = seat.devices.filter((other) => other !== device);
  setRoster({ ...roster(judging), [row.account]: { ...seat, devices } }, judging);
  judging.set(rowKey.device(device), { ...row, removedAt: judging.at[0] });
  judging.set(rowKey.log, { ...judging.log, needsEpoch: true });
}

export const removeDevice: Rule<ChangeOf<"device.remove">> = {
  roles: ROLES,
  reads: ({ device }) => [rowKey.roster, rowKey.device(device)],
  apply({ device }, judging) {
    const row = judging.get(rowKey.device(device));
    if (row && row.account !== judging.commit.account)
      fail("FORBIDDEN", "Only an account's own devices can remove one.");
    dropDevice(device, judging);
  },
};

export const startEpoch: Rule<ChangeOf<"epoch.start">> = {
  roles: ROLES,
  reads: () => [rowKey.roster],
  apply({ epoch, commitment, previous, wraps }, judging) {
    const { log, at, set } = judging;
    if (epoch !== log.epoch + 1) fail("STALE_EPOCH", "Another epoch has started meanwhile.");
    if (epoch === 1 && previous) fail("INVALID_COMMIT", "The first epoch has none before it.");
    const devices = Object.values(roster(judging)).flatMap((seat) => seat.devices);
    const wrapped = new Set(wraps.map((wrap) => wrap.device));
    if (wraps.length !== devices.length || !devices.every((device) => wrapped.has(device))) {
      fail("STALE_EPOCH", "An epoch's key must be wrapped to exactly the current devices.");
    }
    set(rowKey.log, { ...log, epoch, needsEpoch: false });
    set(rowKey.epoch(epoch), { commitment, at });
  },
};
