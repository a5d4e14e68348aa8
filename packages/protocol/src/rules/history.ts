import type { ChangeOf } from "../changes.ts";
import { fail } from "../errors.ts";
import { rowKey } from "../rows.ts";
import { ROLES } from "../vocabulary.ts";
import { dropDevice } from "./members.ts";
import { OWNERS, type Rule } from "./rule.ts";

/** Closes the log until `log.arrive`, which devices send only to the new relay. So nothing more lands on the old. */
export const move: Rule<ChangeOf<"log.move">> = {
  roles: OWNERS,
  reads: () => [],
  apply: (_change, { log, at, set }) => set(rowKey.log, { ...log, moving: at[0] }),
};

export const arrive: Rule<ChangeOf<"log.arrive">> = {
  roles: ROLES,
  reads: () => [],
  apply(_change, { log: { moving, ...log }, set }) {
    if (!moving) fail("INVALID_STATE", "The project is not moving.");
    set(rowKey.log, log);
  },
};

/** Gives up another branch of this log. Only a device that holds that branch can check the claim, and does. */
export const repair: Rule<ChangeOf<"log.repair">> = {
  roles: OWNERS,
  reads: ({ devices }) => [rowKey.roster, ...devices.map(({ device }) => rowKey.device(device))],
  apply({ first, last, devices }, judging) {
    if (first.seq < 2 || first.seq > last.seq || first.seq > judging.commit.seen.seq) {
      fail("INVALID_COMMIT", "A repair names a branch that cannot have forked from this log.");
    }
    for (const device of devices) dropDevice(device, judging);
    judging.set(rowKey.repair(first.hash), { seq: judging.at[0], first: first.seq });
    judging.set(rowKey.log, { ...judging.log, needsEpoch: true });
  },
};
