import { utf8 } from "@openmates/crypto";
import {
  type Advice,
  type Commit,
  decodeForeignJson,
  erasedBy,
  fail,
  type Head,
  OpenMatesError,
  ownerOf,
  type RepairRow,
  rowKey,
  suggest,
} from "@openmates/protocol";
import { MILESTONE } from "../milestones/record.ts";
import type { Intent, Write } from "../model/intents.ts";
import { memberName, rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import { noteCollisions, untold } from "../sync/notices.ts";
import { type Connection, suggestRepair } from "../sync/pull.ts";
import { queued } from "../writes/outbox.ts";
import { isErased, keepChange } from "./abandoned.ts";
import { commitsFrom, fetchBranch, firstAbandoned, isOwnersDevice, unappliedRemovals } from "./branches.ts";
import { contentIntent, type Fork, headerIntent } from "./replay.ts";

const VOID_NAMES = { claim: "claim of", approve: "approval of", reject: "rejection of" };

/** Why this device may not give up its branch for the other, if there is a reason. */
export async function objection({ abandoned, kept }: Fork, first: Head): Promise<string | undefined> {
  const repair = await kept.log.row(rowKey.repair(first.hash));
  if (!repair) return "No owner has signed a repair of this fork.";
  const commit = (await kept.log.commitAt(repair.seq)) as Commit;
  if (!isOwnersDevice(await rosterOf(abandoned), commit.account, commit.device)) {
    return "It was repaired by someone who is not an owner in the history that this device has verified.";
  }
  for (const { account, device, by } of await unappliedRemovals(abandoned, kept, first.seq)) {
    const readmitted = !device && ((await kept.log.row(rowKey.member(account)))?.joinedAt ?? 0) > repair.seq;
    if (readmitted || by === kept.owner.device.id) continue;
    const who = `${device ? "a device of " : ""}${await memberName(abandoned, account)}`;
    return `The repair lets in ${who}, whose removal this device has verified. That must be made again first.`;
  }
}

/** Keeps what the abandoned branch said, and returns this device's own part of it as writes. */
async function salvage(
  { session }: Project,
  fork: Fork,
  first: Head,
): Promise<{ own: Write[]; voided: string[]; advice?: Advice }> {
  const types = [MILESTONE, ...((await session.services.recordTypes?.()) ?? [])];
  const tracksOrigin = types.flatMap((type) => (type.tracksOrigin ? type.kind : []));
  const { abandoned, kept } = fork;
  const rosters = [await rosterOf(abandoned), await rosterOf(kept)] as const;
  const own: Write[] = [];
  const voided: string[] = [];
  let advice: Advice | undefined;
  // What this device created and also deleted is not sent again, so there is nothing to delete.
  const created = new Set<string>();
  const ownKeys = [kept.device, ...Object.keys(kept.owner.device.carriedOver?.seeds ?? {})];
  for (const [seq, { changes, account, device, time, intent: id }] of await commitsFrom(abandoned, first.seq)) {
    if (await kept.log.landed(account, id)) continue;
    const intents: Intent[] = [];
    for (const [index, change] of changes.entries()) {
      const owner = ownerOf(change);
      if (change.type === "task.update" && change.action) {
        const row = await kept.log.row(rowKey.task(change.task));
        const task = row ? (await kept.loadTaskKeys()).taskName(row.number) : change.task.slice(0, 8);
        voided.push(`${await memberName(abandoned, account)}'s ${VOID_NAMES[change.action]} ${task}`);
      }
      // It is not sent again unasked: the kept branch may have members, or a relay, that cannot follow it.
      if (change.type === "log.rules" && change.version > (await kept.state()).rules) {
        voided.push(`the upgrade to version ${change.version} of the rules`);
        const input = (await kept.state()).kind === "account" ? { account: true } : { project: kept.project };
        advice ??= suggest("To upgrade again, an owner runs", "projects.upgrade", input);
      }
      const pinned = change.type === "device.add" ? change.proof.recovery : undefined;
      if (pinned?.log === kept.project && pinned.seq >= first.seq) {
        voided.push("your recovery phrase, which vouches for the lost history");
        advice = suggest("To replace the phrase", "recovery.create", { phrase: null });
      }
      const event = await abandoned.log.event(owner.subject, [seq, index]);
      const content = event && (await contentIntent(fork, event, tracksOrigin));
      if (content && !(await isErased(kept, owner))) {
        const givenUp = { account_id: account, created_at: time, intent: content };
        await keepChange(abandoned, owner, [first, [seq, index]], givenUp);
      }
      const intent = content ?? headerIntent(change, ...rosters);
      if (intent && !(erasedBy(change) && created.has(owner.item || owner.subject))) intents.push(intent);
      if (change.type === "task.create" && ownKeys.includes(device)) created.add(change.task);
      if (change.type === "comment.add" && ownKeys.includes(device)) created.add(change.comment);
    }
    if (ownKeys.includes(device) && intents.length > 0) own.push({ id, time, intents, seen: first.seq - 1 });
  }
  return { own, voided, advice };
}

/** Puts the kept branch in the abandoned one's place, and this device's changes from that back in the outbox. */
async function changeBranch(project: Project, fork: Fork, first: Head): Promise<void> {
  const { abandoned: replica, kept } = fork;
  const { own, voided, advice } = await salvage(project, fork, first);
  const waiting = (await queued.take(replica)).map((write) => ({
    ...write,
    seen: Math.min(write.seen ?? 0, first.seq - 1),
  }));
  for (const write of [...own, ...waiting]) await queued.add(replica, write);
  const lost = (await replica.log.head()).seq - first.seq + 1;
  await replica.log.replaceWith(kept.log, first);
  const news = [
    `The history of ${project.name} had forked, and an owner has repaired it. ${lost === 1 ? "One entry was" : `${lost} entries were`} given up:`,
    `this device sends its own ${own.length} again, and other devices theirs. Their tasks may get new numbers.`,
    ...(voided.length > 0 ? [`These are void, and must be made again: ${voided.join("; ")}.`] : []),
  ];
  await untold.add(replica, { kind: "warning", message: news.join(" "), ...advice });
}

/** Goes over to `branch` if an owner's repair on it gives up ours. Otherwise says why not. */
export async function adopt(project: Project, branch: Connection): Promise<void> {
  const first = await branch.access.read((kept) =>
    project.local.write(
      async (abandoned) => {
        const first = await firstAbandoned(abandoned, kept);
        if (!first) return;
        const fork = { abandoned, kept, first: first.seq };
        const reason = await objection(fork, first);
        if (reason) {
          fail("INTEGRITY_ERROR", `The history of ${project.name} has forked. ${reason}`, suggestRepair("To mend it"));
        }
        await changeBranch(project, fork, first);
        return first;
      },
      { durable: true },
    ),
  );
  if (!first) return;
  // The account's log may tell new devices to expect a head that is now given up.
  await project.session.updateCatalog((catalog) => catalog.accountLog && Object.assign(catalog, { reconcileAt: 0 }));
  await project.local.write(async (replica) => noteCollisions(replica, await commitsFrom(replica, first.seq)));
}

/** Whether the relay claims a repair that concerns this device. It is only a hint, which spares fetching its log. */
async function claimsRepair(project: Project): Promise<boolean> {
  const prefix = rowKey.repair("");
  try {
    const { rows } = await (await project.transport()).rows(project.id, prefix);
    return await project.local.read(async ({ log }) => {
      for (const [key, json] of rows.filter(([key]) => key.startsWith(prefix))) {
        const { first } = decodeForeignJson<RepairRow>(utf8(json));
        // In the second case another process has just gone over to the repaired branch.
        if ((await log.hashAt(first)) === key.slice(prefix.length) || (await log.row(key))) return true;
      }
      return false;
    });
  } catch (error) {
    if ([OpenMatesError, SyntaxError, TypeError, RangeError].some((kind) => error instanceof kind)) return false;
    throw error;
  }
}

/** After an integrity error: takes up an owner's repair if there is one, and says whether to try again. */
export async function adoptRepair(project: Project): Promise<boolean> {
  if (!(await claimsRepair(project))) return false;
  await adopt(project, await fetchBranch(project));
  return true;
}
