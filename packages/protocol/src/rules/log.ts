import type { ChangeOf } from "../changes.ts";
import type { Commit } from "../commit.ts";
import { fail, needsComputer } from "../errors.ts";
import { accountId, isBrowserProof, isValidProof, provenDevice } from "../keys.ts";
import { type LogRow, type Rows, rowKey } from "../rows.ts";
import { RULES_VERSION } from "../vocabulary.ts";
import { type Judging, OWNERS, type Rule } from "./rule.ts";

/** The first commit stands alone, since every sealed part is bound to its hash. */
export function found({ account, device, epoch, changes }: Commit, set: Judging["set"]): void {
  const [change] = changes;
  if (change?.type !== "log.found" || changes.length > 1 || epoch !== 0) {
    fail("INVALID_COMMIT", "A log begins with a commit that only founds it.");
  }
  const { kind, proof } = change;
  if (accountId(proof.first) !== account || provenDevice(proof) !== device || !isValidProof(proof)) {
    fail("FORBIDDEN", "The founder's certificates do not lead back to its account.");
  }
  if (isBrowserProof(proof)) needsComputer("create a project");
  set(rowKey.log, { kind, rules: 1, epoch: 0, needsEpoch: true, review: true, tasks: 0 });
  set(rowKey.roster, { [account]: { role: "owner", devices: [device] } });
  set(rowKey.member(account), { role: "owner", grants: [], joinedAt: 1, removedAt: null });
  set(rowKey.device(device), { account, addedBy: device, addedAt: [1, 0], removedAt: null, expires: null });
}

export const foundAgain: Rule<ChangeOf<"log.found">> = {
  roles: OWNERS,
  reads: () => [],
  apply: () => fail("INVALID_COMMIT", "This log is founded already."),
};

export const setPolicy: Rule<ChangeOf<"log.policy">> = {
  roles: OWNERS,
  reads: () => [],
  apply: ({ review }, { log, set }) => set(rowKey.log, { ...log, review }),
};

export const raiseRules: Rule<ChangeOf<"log.rules">> = {
  roles: OWNERS,
  reads: () => [],
  apply({ version }, { log, set }) {
    if (version <= log.rules) fail("INVALID_COMMIT", "The rules version only goes up.");
    set(rowKey.log, { ...log, rules: version });
  },
};

/** Version 1 has no such rule, so its logs verify without it. */
export function requireLoneRaise({ changes }: Commit): void {
  if (changes.length > 1 && changes.some(({ type }) => type === "log.rules")) {
    fail("INVALID_COMMIT", "A raise of the rules stands alone in its commit.");
  }
}

/** Returns the log's version. Comes before decoding, because newer rules may allow what this build cannot parse. */
export function requireKnownRules(rows: Rows): number {
  const version = (rows.get(rowKey.log) as LogRow | undefined)?.rules ?? 1;
  if (version > RULES_VERSION) {
    fail("UPGRADE_REQUIRED", `This project uses version ${version} of the rules. Upgrade openmates-tasks to go on.`);
  }
  return version;
}
