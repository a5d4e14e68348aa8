import {
  type Entry,
  entryHash,
  fail,
  type Head,
  LIMITS,
  LogChecker,
  projectId,
  type Rows,
  requireKnownRules,
  rowKey,
} from "@openmates/protocol";
import type { SqlTransaction } from "../store/database.ts";
import { entrySize, erase, erasuresIn, writeEntries } from "../store/entries.ts";
import { createLog, headOf, type Log, lockLog, readHashes, readRows, saveLog, writeRows } from "../store/logs.ts";
import { dropStage, publishStagedRows, readStage, type Stage, saveStage } from "../store/stages.ts";
import {
  isCurrent,
  notFound,
  type Reader,
  type RelayContext,
  type Requester,
  readerChanges,
  readerKey,
  rememberDevices,
  requireKnown,
  requireRoom,
} from "./access.ts";

const MOST_STAGED_DELETIONS = 500_000;

export interface Extension {
  requester: Requester;
  project: string;
  entries: Entry[];
  last: boolean;
}

function beginsLog(project: string, entry: Entry | undefined): boolean {
  return entry?.seq === 1 && projectId(entry.commit) === project;
}

/** Whoever holds an entry that fits this log knows already that it exists. */
function fitsLog(project: string, entry: Entry | undefined, head: Head, hashes: Map<number, string>): boolean {
  if (!entry || entry.seq < 1) return false;
  if (entry.seq === 1) return beginsLog(project, entry);
  return hashes.get(entry.seq) === entry.hash || (head.seq > 0 && entryHash(head.hash, entry) === entry.hash);
}

function entriesPast(head: Head, entries: Entry[], hashes: Map<number, string>): Entry[] {
  const other = entries.find(({ seq, hash }) => seq <= head.seq && hashes.get(seq) !== hash);
  const fresh = entries.filter(({ seq }) => seq > head.seq);
  const [next] = fresh;
  if (next && !other && next.seq > head.seq + 1) {
    fail("UNKNOWN_HEAD", `The relay's log ends at entry ${head.seq}, so it cannot take entry ${next.seq} yet.`);
  }
  if (other || (next && entryHash(head.hash, next) !== next.hash)) {
    fail("UNKNOWN_HEAD", `The relay holds a different history of this project, by entry ${other?.seq ?? head.seq}.`);
  }
  return fresh;
}

/** Checks entries as a client would and writes them past the head. Returns the rows that they change. */
async function checkAndWrite(sql: SqlTransaction, project: string, log: Log, stage: Stage, entries: Entry[]) {
  const rows = async (keys: string[]): Promise<Rows> => {
    const staged = log.stagedAt !== null ? await readRows(sql, project, keys, { staged: true }) : [];
    return new Map([...(await readRows(sql, project, keys)), ...staged]);
  };
  const hashAt = async (seq: number) => (await readHashes(sql, project, [seq])).get(seq);
  const checker = new LogChecker(project, stage.head, { rows, hashAt }, { everySignature: true, owed: stage.owed });
  const page = await checker.check(entries);
  requireKnownRules(page.changed);
  const known = await rows([rowKey.roster, readerKey(stage.device)]);
  let roster = known.get(rowKey.roster);
  for (const { entry, changed } of page.entries) {
    for (const [key, reader] of readerChanges(entry.seq, roster, changed)) page.changed.set(key, reader);
    roster = changed.get(rowKey.roster) ?? roster;
    stage.bytes += entrySize(entry);
  }
  Object.assign(stage, { head: checker.head, owed: checker.owed });
  stage.erasures = stage.erasures.concat(erasuresIn(page.entries));
  writeEntries(sql, [log.id, page.entries]);
  rememberDevices(sql, page.changed);
  const reader = page.changed.get(readerKey(stage.device)) ?? known.get(readerKey(stage.device));
  return { checker, changed: page.changed, reader: reader as Reader | undefined };
}

/**
 * Adds entries that already have their place. They stay staged while a part is missing with no deletion yet, or
 * until they show that the requester is a member. Returns whether the head moved.
 */
export async function extend(sql: SqlTransaction, context: RelayContext, extension: Extension): Promise<boolean> {
  const { requester, project, entries, last } = extension;
  if (entries.reduce((size, entry) => size + entrySize(entry), 0) > LIMITS.replyBytes) {
    fail("LIMIT_EXCEEDED", `One call can upload at most ${LIMITS.replyBytes / 2 ** 20} MiB of entries.`);
  }
  await requireKnown(sql, requester);
  const [first] = entries;
  if (beginsLog(project, first)) createLog(sql, project);
  const log = (await lockLog(sql, project)) ?? notFound();
  const now = context.now();
  const key = readerKey(requester.device);
  const wasMember = isCurrent((await readRows(sql, project, [key])).get(key) as Reader | undefined, now);

  const staged = await readStage(sql, log);
  const resumes = staged?.device === requester.device && (!first || first.seq > log.seq + 1);
  const stage = resumes ? staged : { device: requester.device, head: headOf(log), bytes: 0, owed: [], erasures: [] };
  const held = entries.map(({ seq }) => seq).filter((seq) => seq <= stage.head.seq);
  const hashes = await readHashes(sql, project, held);
  if (!wasMember && !resumes && !fitsLog(project, first, stage.head, hashes)) notFound();
  const fresh = entriesPast(stage.head, entries, hashes);
  if (!resumes && fresh.length === 0) return false;
  if (!resumes) dropStage(sql, log);

  const { checker, changed, reader } = await checkAndWrite(sql, project, log, stage, fresh);
  requireRoom(log.bytes + stage.bytes, context.quotaBytes);
  const isMember = wasMember || isCurrent(reader, now);
  if (last) checker.requireSettled();
  if (last && !isMember) fail("FORBIDDEN", "Only a current member of a project can upload its log.");

  if (!checker.settled || !isMember) {
    if (stage.owed.length + stage.erasures.length > MOST_STAGED_DELETIONS) {
      fail("LIMIT_EXCEEDED", `An upload can hold back at most ${MOST_STAGED_DELETIONS} deletions.`);
    }
    writeRows(sql, [-log.id, changed]);
    saveStage(sql, log, stage);
    saveLog(sql, { ...log, stagedAt: now });
    return false;
  }
  Object.assign(log, stage.head);
  if (resumes) publishStagedRows(sql, log);
  dropStage(sql, log);
  writeRows(sql, [log.id, changed]);
  log.bytes += stage.bytes - (await erase(sql, log.id, stage.erasures));
  saveLog(sql, log);
  return true;
}
