import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { accountId, isBrowserProof, isMainPhrase, isRelease, isValidProof, provenDevice } from "../keys.ts";
import { LIMITS } from "../limits.ts";
import { fullDevices, lapsedTokens, type RosterRow, rowKey, type Seat } from "../rows.ts";
import { ROLES, type Role } from "../vocabulary.ts";
import { type Judging, OWNERS, type Rule } from "./rule.ts";

function roster({ get }: Pick<Judging, "get">): RosterRow {
  return get(rowKey.roster) ?? {};
}

function setRoster(next: RosterRow, { set }: Judging): void {
  if (!Object.values(next).some((seat) => seat.role === "owner" && fullDevices(seat).length > 0)) {
    const hasBrowser = Object.values(next).some(({ role, browsers }) => role === "owner" && browsers);
    const who = hasBrowser ? "an owner who has a computer" : "an owner";
    fail("FORBIDDEN", `A project must keep ${who}. Make another member an owner first.`);
  }
  set(rowKey.roster, next);
}

function setRole(account: string, role: Role | null, judging: Judging): void {
  const { [account]: seat, ...others } = roster(judging);
  const next = role ? { ...roster(judging), [account]: { ...seat, role, devices: seat?.devices ?? [] } } : others;
  setRoster(next, judging);
  const [seq] = judging.at;
  const member = (seat && judging.get(rowKey.member(account))) ?? { grants: [], joinedAt: seq };
  judging.set(rowKey.member(account), { ...member, role, removedAt: role ? null : seq });
}

function requireMember(account: string, judging: Judging): Seat {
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
    if (requireMember(account, judging).token && role === "owner") fail("FORBIDDEN", "A token cannot be an owner.");
    setRole(account, role, judging);
  },
};

export const removeMember: Rule<ChangeOf<"member.remove">> = {
  roles: ROLES,
  reads: memberReads,
  apply({ account }, judging) {
    const { commit, author } = judging;
    const hasLapsed = lapsedTokens(roster(judging), commit.time).includes(account);
    if (account !== commit.account && author.role !== "owner" && !hasLapsed) {
      fail("FORBIDDEN", "Only an owner can remove another member.");
    }
    requireMember(account, judging);
    setRole(account, null, judging);
    judging.set(rowKey.log, { ...judging.log, needsEpoch: true });
  },
};

/** Gives the author's seat to `account`, as when a computer that has tasks logs in. No key changes hands. */
function moveSeat(account: string, device: string, judging: Judging): void {
  const { commit, author, log } = judging;
  const seat = requireMember(commit.account, judging);
  if (log.kind !== "project" || device !== commit.device || seat.devices.length > 1) {
    fail("FORBIDDEN", "Only an account's one device can move its seat to another account.");
  }
  if (judging.get(rowKey.member(account))) fail("ALREADY_EXISTS", "That account is, or was, a member already.");
  const { [commit.account]: _, ...others } = roster(judging);
  const [seq] = judging.at;
  judging.set(rowKey.roster, { ...others, [account]: { role: seat.role, devices: [] } });
  judging.set(rowKey.member(account), { ...author, joinedAt: seq });
  judging.set(rowKey.member(commit.account), { ...author, role: null, removedAt: seq });
}

function checkAdder(
  account: string,
  device: string,
  { proof, expires }: ChangeOf<"device.add">,
  judging: Judging,
): void {
  const { commit, author } = judging;
  const seat = requireMember(account, judging);
  // An owner admits a newcomer's first device. After that, only the account's own devices add to it, if any can.
  if (account !== commit.account && !(author.role === "owner" && fullDevices(seat).length === 0)) {
    fail("FORBIDDEN", "Only an account's own devices can add another.");
  }
  const known = judging.get(rowKey.device(device));
  if (seat.devices.includes(device) || (known && (known.removedAt !== null || known.account !== account))) {
    fail("ALREADY_EXISTS", "That device is in this project already, or was removed from it.");
  }
  // Otherwise a thief could add a phrase of their own, which nobody else can remove.
  if (isMainPhrase(proof) && seat.phrase) fail("ALREADY_EXISTS", "The account has a recovery phrase already.");
  if (expires !== undefined && account !== commit.account && seat.role === "owner") {
    fail("FORBIDDEN", "A token cannot be an owner.");
  }
  if (seat.devices.length >= LIMITS.devices)
    fail("LIMIT_EXCEEDED", `An account can have at most ${LIMITS.devices} devices.`);
}

export const addDevice: Rule<ChangeOf<"device.add">> = {
  roles: ROLES,
  since: ({ browser, proof }) => (browser || isBrowserProof(proof) ? 2 : 1),
  content: true,
  reads: ({ proof }) => [rowKey.roster, rowKey.device(provenDevice(proof)), rowKey.member(accountId(proof.first))],
  apply(change, judging) {
    const { proof, expires, moves } = change;
    const { commit, at } = judging;
    const account = accountId(proof.first);
    const device = provenDevice(proof);
    if (judging.get(rowKey.device(commit.device))?.expires !== null) fail("FORBIDDEN", "A token cannot add a device.");
    if (moves) moveSeat(account, device, judging);
    else checkAdder(account, device, change, judging);
    if (!isValidProof(proof)) fail("FORBIDDEN", "The device's certificates do not lead back to its account.");
    // The mark outlasts a membership.
    const browser = change.browser || isBrowserProof(proof) || judging.get(rowKey.device(device))?.browser;
    if (browser && (moves || expires !== undefined || proof.recovery))
      fail("FORBIDDEN", "A browser cannot be a token or a recovery phrase, or take a seat with it.");
    const seat = { ...requireMember(account, judging) };
    seat.devices = [...seat.devices, device];
    if (browser) seat.browsers = [...(seat.browsers ?? []), device];
    if (isMainPhrase(proof)) seat.phrase = device;
    if (expires !== undefined && account !== commit.account) seat.token = { expires, madeBy: commit.device };
    setRoster({ ...roster(judging), [account]: seat }, judging);
    judging.set(rowKey.device(device), {
      account,
      addedBy: commit.device,
      addedAt: at,
      removedAt: null,
      expires: expires ?? null,
      ...(proof.recovery && { recovery: proof.recovery.log }),
      ...(browser && { browser }),
    });
  },
};

export function dropDevice({ device, release }: Omit<ChangeOf<"device.remove">, "type">, judging: Judging): void {
  const row = judging.get(rowKey.device(device));
  if (!row || !roster(judging)[row.account]?.devices.includes(device)) {
    fail("NOT_FOUND", "That device is not in this project.");
  }
  const seat = { ...requireMember(row.account, judging) };
  if (seat.phrase === device) {
    if (!isRelease(device, row.account, release))
      fail("FORBIDDEN", "Only the recovery phrase can remove the recovery phrase.");
    delete seat.phrase;
  }
  const devices = seat.devices.filter((other) => other !== device);
  seat.browsers = seat.browsers?.filter((other) => other !== device);
  if (!seat.browsers?.length) delete seat.browsers;
  setRoster({ ...roster(judging), [row.account]: { ...seat, devices } }, judging);
  judging.set(rowKey.device(device), { ...row, removedAt: judging.at[0] });
  judging.set(rowKey.log, { ...judging.log, needsEpoch: true });
}

export const removeDevice: Rule<ChangeOf<"device.remove">> = {
  roles: ROLES,
  reads: ({ device }) => [rowKey.roster, rowKey.device(device)],
  apply(change, judging) {
    const row = judging.get(rowKey.device(change.device));
    if (row && row.account !== judging.commit.account)
      fail("FORBIDDEN", "Only an account's own devices can remove one.");
    dropDevice(change, judging);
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
