import { randomBytes, toHex } from "@openmates/crypto";
import { type Change, fail, type Head, ROLES, rowKey } from "@openmates/protocol";
import type { Project } from "../project.ts";
import type { Replica } from "../replica/replica.ts";
import { formatHead } from "../verify.ts";
import type { Intent } from "../writes/intents.ts";
import { landNow } from "../writes/land.ts";
import { adopt, objection } from "./adopt.ts";
import { commitsFrom, fetchBranch, firstAbandoned, isOwnersDevice, rosterOf, unappliedRemovals } from "./branches.ts";

/** A run of entries that a repair gives up. */
export interface Branch {
  first: Head;
  last: Head;
}

export function repairIntents(branch: Branch, devices: string[] = [], others: Change[] = []): Intent[] {
  const changes: Change[] = [{ type: "log.repair", ...branch, devices }, ...others];
  return [...changes.map((change): Intent => ({ type: "change", change })), { type: "epoch" }];
}

/** Shuts out all whom our branch removed, with whoever they have let in on the other since, and repeats demotions. */
async function planRepair(ours: Replica, kept: Replica, first: Head): Promise<Intent[]> {
  const [ourRoster, roster] = [await rosterOf(ours), await rosterOf(kept)];
  const removals = await unappliedRemovals(ours, kept, first.seq);
  const members = new Set(removals.filter(({ device }) => !device).map(({ account }) => account));
  const devices = new Set(removals.flatMap(({ account, device }) => device ?? roster[account]?.devices ?? []));
  for (const [seq, commit] of await commitsFrom(kept, first.seq)) {
    for (const change of devices.has(commit.device) ? commit.changes : []) {
      if (change.type === "member.add" && !ourRoster[change.account]) members.add(change.account);
    }
    for (const device of devices.has(commit.device) ? Object.values(roster).flatMap((seat) => seat.devices) : []) {
      const known = await ours.log.row(rowKey.device(device));
      if (!known && (await kept.log.row(rowKey.device(device)))?.addedAt[0] === seq) devices.add(device);
    }
  }
  const changes: Change[] = [...members]
    .filter((account) => roster[account])
    .map((account) => ({ type: "member.remove", account }));
  const ourChanges = (await commitsFrom(ours, first.seq)).flatMap(([, commit]) => commit.changes);
  for (const [account, { role }] of Object.entries(ourRoster)) {
    const lowered = roster[account] && ROLES.indexOf(role) > ROLES.indexOf(roster[account].role);
    if (lowered && ourChanges.some((change) => change.type === "member.role" && change.account === account)) {
      changes.push({ type: "member.role", account, role });
    }
  }
  const staying = Object.entries(roster).flatMap(([account, seat]) => (members.has(account) ? [] : seat.devices));
  // The rules take the removal of one's own phrase only with its release, which our branch holds if it was replaced.
  const phrase = roster[kept.account]?.phrase;
  if (phrase && devices.delete(phrase)) {
    changes.push(...ourChanges.filter((change) => change.type === "device.remove" && change.device === phrase));
  }
  const last = await ours.log.head();
  return repairIntents(
    { first, last },
    staying.filter((device) => devices.has(device)),
    changes,
  );
}

/** Signs a repair of the fork between this device and the relay, and goes over to the relay's branch. */
export async function mendFork(project: Project): Promise<void> {
  const branch = await fetchBranch(project);
  const { account, device } = project.owner;
  const plan = (kept: Replica): Promise<Intent[]> =>
    project.local.read(async (ours) => {
      const first = await firstAbandoned(ours, kept);
      if (!first || !(await objection({ abandoned: ours, kept, first: first.seq }, first))) return [];
      const rosters = [await rosterOf(ours), await rosterOf(kept)];
      if (rosters.every((roster) => isOwnersDevice(roster, account, device.id))) return planRepair(ours, kept, first);
      const name = `${formatHead(first)}..${formatHead(await ours.log.head())}`;
      return fail(
        "FORBIDDEN",
        `Others have written to ${project.name} since the relay lost data, so its history has forked. Ask someone who is ` +
          `an owner on both branches to run: openmates sync --repair --project ${project.id} --branch ${name}`,
      );
    });
  const id = toHex(randomBytes(16));
  await landNow(branch, {
    id: async () => id,
    write: async (kept) => ({ id, time: project.session.now(), intents: await plan(kept) }),
    result: async () => {},
  });
  await adopt(project, branch);
}
