import { hashFields } from "@openmates/crypto";
import { type ErrorCode, hasCode, OpenMatesError, rowKey, suggest } from "@openmates/protocol";
import { hasBlob } from "../blobs/transfer.ts";
import { type Intent, subjectOfIntent, type Write } from "../model/intents.ts";
import type { Named } from "../replica/local-queue.ts";
import type { Replica } from "../replica/replica.ts";
import { untold } from "../sync/notices.ts";
import type { Connection } from "../sync/pull.ts";
import { isLinkError } from "../transport/link-error.ts";
import { Blockage } from "./blocking.ts";
import { compose } from "./compose.ts";
import { isVerdict, land } from "./land.ts";
import { orphaned, queued, rejected } from "./outbox.ts";

/** These are faults of the relay or this device, which a caller must hear of. Any other is the relay's refusal. */
const FAULTS: ErrorCode[] = [
  "INTEGRITY_ERROR",
  "LOCK_TIMEOUT",
  "PROJECT_MOVED",
  "RELAY_UNREACHABLE",
  "STORAGE_ERROR",
  "UPGRADE_REQUIRED",
];

/** These refuse the device, so no later write would fare better. */
const SHUT_OUT: ErrorCode[] = ["FORBIDDEN", "RATE_LIMITED", "UNAUTHORIZED"];
/** Each refused write is sent again by every command, so only this many are. */
const MOST_REFUSALS = 5;

async function refusalOf(replica: Replica, write: Write): Promise<OpenMatesError | undefined> {
  try {
    const draft = await compose(replica, write);
    if (draft.changes.length > 0) await draft.judge();
  } catch (error) {
    if (isVerdict(error)) return error;
    throw error;
  }
}

async function setAside(replica: Replica, write: Write, { code, message }: OpenMatesError): Promise<void> {
  const kept = { ...write, error: { code, message } };
  const created = new Set(write.intents.filter(({ type }) => type === "create").map(subjectOfIntent));
  for (const intent of code === "TASK_NOT_FOUND" ? write.intents : []) {
    const { task } = (intent.type === "change" ? intent.change : intent) as { task?: string };
    if (!task || created.has(task) || (await replica.log.row(rowKey.task(task)))) continue;
    const absent = `Task ${task.slice(0, 8)} is not in the project. This is sent if its creator's device brings it back.`;
    await orphaned.add(replica, { ...kept, task, error: { code, message: absent } });
    return;
  }
  await rejected.add(replica, kept);
  const news = `A queued write was not applied: ${message} Its text is kept.`;
  await untold.add(replica, { kind: "rejected", message: news, ...suggest("To see it", "sync") });
}

/** One command's changes to several tasks, by task. Writes of any other shape land whole or not at all. */
function byTask({ intents }: Write): Map<string, Intent[]> {
  const groups = new Map<string, Intent[]>();
  if (!intents.every(({ type }) => ["edit", "comment", "delete", "trash", "restore"].includes(type))) return groups;
  for (const intent of intents)
    groups.set(subjectOfIntent(intent), [...(groups.get(subjectOfIntent(intent)) ?? []), intent]);
  return groups;
}

/** Takes out of a queued write what can no longer apply, and keeps that where its author can read it. */
async function prune(replica: Replica, name: string): Promise<void> {
  const write = await queued.get(replica, name);
  // Another process may have sent it, or brought in news that lets it apply after all.
  const refusal = write && !(await replica.log.landed(replica.account, write.id)) && (await refusalOf(replica, write));
  if (!refusal) return;
  const groups = byTask(write);
  const sound: Intent[] = [];
  for (const [task, intents] of groups.size > 1 ? groups : []) {
    const share = { ...write, intents, id: hashFields("share of a write", write.id, task).slice(0, 32) };
    const own = await refusalOf(replica, share);
    if (own) await setAside(replica, share, own);
    else sound.push(...intents);
  }
  const whole = groups.size < 2 || sound.length === write.intents.length;
  if (whole) await setAside(replica, write, refusal);
  if (whole || sound.length === 0) await queued.remove(replica, write);
  else await queued.replace(replica, { ...write, intents: sound });
}

/** The writes to send, in order, with those whose task has come back. */
async function due({ access }: Connection): Promise<string[]> {
  if (!(await access.read((replica) => orphaned.isEmpty(replica)))) {
    await access.write(async (replica) => {
      for (const write of await orphaned.list(replica)) {
        if (!(await replica.log.row(rowKey.task(write.task)))) continue;
        await orphaned.remove(replica, write);
        await queued.add(replica, write);
      }
    });
  }
  return access.read((replica) => queued.names(replica));
}

/** A write that waited goes without the files that the relay lost or let expire. Says whether any were. */
async function dropLostFiles({ project, access, transport }: Connection, write: Named<Write>): Promise<boolean> {
  const lost: string[] = [];
  for (const intent of write.intents) {
    if (intent.type === "record") {
      const owner = { subject: subjectOfIntent(intent), item: "" };
      for (const blob of intent.blobs ?? []) {
        if (await hasBlob(transport, project, owner, blob)) continue;
        intent.blobs = intent.blobs?.filter((other) => other !== blob);
        lost.push(`one of ${owner.subject}`);
      }
    }
    if (intent.type !== "comment") continue;
    for (const file of intent.files ?? []) {
      if (await hasBlob(transport, project, { subject: intent.task, item: intent.comment }, file.blob)) continue;
      intent.files = intent.files?.filter((other) => other !== file);
      lost.push(file.name);
    }
  }
  if (lost.length === 0) return false;
  await access.write(async (replica) => {
    if (!(await queued.get(replica, write.name))) return;
    await queued.replace(replica, write);
    const message = `A queued write goes without these files, which the relay no longer has: ${lost.join(", ")}`;
    await untold.add(replica, { kind: "warning", message });
  });
  return true;
}

/** For a write that no later command could send either, until someone changes the proxy. */
async function takeOutOfLine(replica: Replica, name: string, error: OpenMatesError): Promise<void> {
  const write = await queued.get(replica, name);
  if (!write) return;
  await setAside(replica, write, error);
  await queued.remove(replica, write);
}

async function send(connection: Connection, first: Named<Write>): Promise<void> {
  const { name, id } = first;
  // Read again with each try: one that another process has dealt with must not land behind later ones.
  const write = async (replica: Replica): Promise<Write> =>
    (await queued.get(replica, name)) ?? { id, time: 0, intents: [] };
  try {
    const job = { id: async () => id, write, result: async () => true, onInapplicable: () => false };
    if (await land(connection, job)) await connection.access.write((replica) => queued.remove(replica, { name }));
    else await connection.access.write((replica) => prune(replica, name), { durable: true });
  } catch (error) {
    if (isLinkError(error, "too-large"))
      await connection.access.write((replica) => takeOutOfLine(replica, name, error), { durable: true });
    else if (!hasCode(error, "NOT_FOUND") || !(await dropLostFiles(connection, first))) throw error;
  }
}

/**
 * Sends the outbox in order. A write that the relay refuses, as over a quota, stays in line with those that build on
 * it, and the others go ahead. Returns the first refusal.
 */
export async function flush(connection: Connection): Promise<OpenMatesError | undefined> {
  const refusals: OpenMatesError[] = [];
  const blockage = new Blockage();
  const held = new Set<string>();
  const untried = async (): Promise<string[]> => (await due(connection)).filter((name) => !held.has(name));
  const refusalOfSending = (write: Named<Write>): Promise<OpenMatesError | undefined> =>
    send(connection, write).then(
      () => undefined,
      (error) => {
        if (!(error instanceof OpenMatesError) || hasCode(error, ...FAULTS)) throw error;
        return error;
      },
    );
  for (let names = await untried(); names.length > 0; names = await untried()) {
    for (const [index, name] of names.entries()) {
      if (index > 0) connection.progress(index, names.length);
      while (!held.has(name)) {
        const write = await connection.access.read((replica) => queued.get(replica, name));
        if (!write) break;
        if (!blockage.blocks(write.intents)) {
          const refusal = await refusalOfSending(write);
          if (!refusal) continue;
          if (refusals.push(refusal) === MOST_REFUSALS || SHUT_OUT.includes(refusal.code)) return refusals[0];
        }
        blockage.add(write.intents);
        held.add(name);
      }
    }
  }
  return refusals[0];
}
