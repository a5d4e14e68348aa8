import {
  accountId,
  type Change,
  type ChangeOf,
  fail,
  formatHead,
  type Head,
  isMainPhrase,
  provenDevice,
  ROLES,
} from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import { landThrough } from "../project/writing.ts";
import type { ProjectView } from "../replica/view.ts";
import { suggestRepair } from "../sync/pull.ts";
import { adopt, objection } from "./adopt.ts";
import { commitsFrom, fetchBranch, firstAbandoned, isOwnersDevice, unappliedRemovals } from "./branches.ts";
import type { Fork } from "./replay.ts";

/** @param branch - The run of entries that the repair gives up. */
export function repairIntents(
  branch: { first: Head; last: Head },
  devices: ChangeOf<"log.repair">["devices"] = [],
  others: Change[] = [],
): Intent[] {
  const changes: Change[] = [{ type: "log.repair", ...branch, devices }, ...others];
  return [...changes.map((change): Intent => ({ type: "change", change })), { type: "epoch" }];
}

/** Adds to the members and devices that must go all whom those devices have let in on the kept branch. */
async function addAdmitted(fork: Fork, members: Set<string>, devices: Set<string>): Promise<void> {
  const ourRoster = await rosterOf(fork.abandoned);
  const ourDevices = new Set(Object.values(ourRoster).flatMap((seat) => seat.devices));
  for (const [, commit] of await commitsFrom(fork.kept, fork.first)) {
    for (const change of devices.has(commit.device) ? commit.changes : []) {
      if (change.type === "member.add" && !ourRoster[change.account]) members.add(change.account);
      if (change.type !== "device.add" || ourDevices.has(provenDevice(change.proof))) continue;
      devices.add(provenDevice(change.proof));
      // Nobody else can remove a main phrase, and a moved seat has a new name, so the whole seat goes.
      if (isMainPhrase(change.proof) || change.moves) members.add(accountId(change.proof.first));
    }
  }
}

/** The roles that our branch lowered, or that a removed device raised on the other. */
async function demotions({ abandoned, kept, first }: Fork, removed: Set<string>): Promise<ChangeOf<"member.role">[]> {
  const commits = [
    ...(await commitsFrom(abandoned, first)),
    ...(await commitsFrom(kept, first)).filter(([, { device }]) => removed.has(device)),
  ];
  const changes = commits.flatMap(([, commit]) => commit.changes);
  const changed = new Set(changes.flatMap((change) => (change.type === "member.role" ? change.account : [])));
  const roster = await rosterOf(kept);
  return Object.entries(await rosterOf(abandoned))
    .filter(
      ([account, { role }]) =>
        changed.has(account) && ROLES.indexOf(role) > ROLES.indexOf(roster[account]?.role ?? role),
    )
    .map(([account, { role }]) => ({ type: "member.role", account, role }));
}

async function planRepair(fork: Fork, first: Head): Promise<Intent[]> {
  const roster = await rosterOf(fork.kept);
  const removals = await unappliedRemovals(fork.abandoned, fork.kept, first.seq);
  const members = new Set(removals.filter(({ device }) => !device).map(({ account }) => account));
  const devices = new Set(removals.flatMap(({ account, device }) => device ?? roster[account]?.devices ?? []));
  await addAdmitted(fork, members, devices);
  if (members.has(fork.kept.account)) {
    fail(
      "FORBIDDEN",
      "A removed device has given your account a recovery phrase. Another owner must make this repair.",
    );
  }
  const leaving = Object.keys(roster).filter((account) => members.has(account));
  const dropped = Object.entries(roster)
    .flatMap(([account, seat]) => (members.has(account) ? [] : seat.devices))
    .filter((device) => devices.has(device))
    .map((device) => ({ device, release: removals.find((removal) => removal.device === device)?.release }));
  return repairIntents({ first, last: await fork.abandoned.log.head() }, dropped, [
    ...(await demotions(fork, devices)),
    ...leaving.map((account): Change => ({ type: "member.remove", account })),
  ]);
}

/** Signs a repair of the fork between this device and the relay, and goes over to the relay's branch. */
export async function mendFork(project: Project): Promise<void> {
  const branch = await fetchBranch(project);
  const { account, device } = project.owner;
  const plan = (kept: ProjectView): Promise<Intent[]> =>
    project.local.read(async (ours) => {
      const first = await firstAbandoned(ours, kept);
      if (!first || !(await objection({ abandoned: ours, kept, first: first.seq }, first))) return [];
      const rosters = [await rosterOf(ours), await rosterOf(kept)];
      if (rosters.every((roster) => isOwnersDevice(roster, account, device.id)))
        return planRepair({ abandoned: ours, kept, first: first.seq }, first);
      const name = `${formatHead(first)}..${formatHead(await ours.log.head())}`;
      return fail(
        "FORBIDDEN",
        `Others have written to ${project.name} since the relay lost data, so its history has forked.`,
        suggestRepair("Ask someone who is an owner on both branches to run", { project: project.id, branch: name }),
      );
    });
  await landThrough(project, branch, plan);
  await adopt(project, branch);
}
