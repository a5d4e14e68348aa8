import {
  type Advice,
  type Commit,
  fail,
  type Head,
  hasCode,
  integrityError,
  isCurrentDevice,
  LogChecker,
  type Page,
  rowKey,
  suggest,
  type Transport,
  type Verdict,
  type Wake,
} from "@openmates/protocol";
import type { Access } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import { noteCollisions } from "./notices.ts";

/** A commit that this device's rules have taken, and that has yet to land. `parts` are by change. */
export interface Unsent {
  commit: Commit;
  parts: Uint8Array[][];
  verdict: Verdict;
}

/** A replica and the relay that it follows. */
export interface Connection {
  project: string;
  access: Access;
  transport: Transport;
  progress(done: number, total: number): void;
  /** Whom the relay should wake once a commit has landed. */
  wakesFor?(replica: Replica, unsent: Unsent): Promise<Wake[] | undefined>;
}

export function suggestRepair(purpose: string, input?: { project: string; branch?: string }): Advice {
  return suggest(purpose, "sync", { repair: true, ...input });
}

/** Refuses a relay that lacks what this device has verified, at entry `seq` if one is to blame. */
export function failAsLost(reason: string, seq?: number): never {
  const message = `${seq === undefined ? reason : integrityError(seq, reason).message} Nothing on this device was changed.`;
  return fail("INTEGRITY_ERROR", message, suggestRepair("If the relay lost data, run"));
}

const OTHER_HISTORY = "The relay has another history than this device has verified.";

/** A relay that has served a log and then denies it has lost or dropped it. */
export async function expectingLog<T>(pin: Head, request: Promise<T>): Promise<T> {
  try {
    return await request;
  } catch (error) {
    if (pin.seq === 0 || !hasCode(error, "PROJECT_NOT_FOUND")) throw error;
    return failAsLost("The relay no longer has this project, or denies it to this device.");
  }
}

/** Refuses a page whose head is behind `after`, or does not fit its own entries. */
export function checkPage(after: Head, { head, entries }: Page): void {
  if (head.seq < after.seq)
    failAsLost(`The log ends before it, but this device has verified ${after.seq}.`, head.seq + 1);
  const last = entries.at(-1) ?? after;
  if (entries.length === 0 && head.seq > after.seq) throw integrityError(after.seq + 1, "It is withheld.");
  // Entries that this device has already would be skipped, and it would ask again for ever.
  const misplaced = entries.findIndex(({ seq }, index) => seq !== after.seq + 1 + index);
  if (misplaced >= 0) throw integrityError(after.seq + 1 + misplaced, "It is missing or out of order.");
  if (last.seq > head.seq || (last.seq === head.seq && last.hash !== head.hash)) failAsLost(OTHER_HISTORY, head.seq);
}

/** Another process may have stored some of a page since it was asked for. Those entries must agree with it. */
async function unseenEntries(replica: Replica, pin: Head, { entries }: Page): Promise<Page["entries"]> {
  const known = entries.findLast((entry) => entry.seq <= pin.seq);
  if (known && known.hash !== (await replica.log.hashAt(known.seq))) failAsLost(OTHER_HISTORY, known.seq);
  return entries.filter((entry) => entry.seq > pin.seq);
}

/** A removed device's log ends at its removal, so it cannot be shown the deletions that came later. */
async function refuseIfRemoved({ log, owner }: Replica): Promise<void> {
  const device = await log.row(rowKey.device(owner.device.id));
  if (device && !isCurrentDevice(device, await log.row(rowKey.member(device.account)))) {
    fail("FORBIDDEN", "This device was removed from the project, so it cannot catch up any more.");
  }
}

/** Few enough that what is made of them dies young, and enough that few signatures need checking. */
export const SLICE_ENTRIES = 500;

async function store(replica: Replica, checker: LogChecker, page: Page, isFirstSync: boolean): Promise<void> {
  const entries = await unseenEntries(replica, checker.head, page);
  for (let start = 0; start < entries.length; start += SLICE_ENTRIES) {
    const checked = await checker.check(entries.slice(start, start + SLICE_ENTRIES));
    await replica.append(checked);
    // What collided before a device's first sync is no news to it.
    if (isFirstSync) continue;
    await noteCollisions(
      replica,
      checked.entries.map(({ entry, commit }) => [entry.seq, commit]),
    );
  }
}

/**
 * Asks at once for what follows `page`, so that a distant relay reads it while this device checks that one.
 * Returns the function that gives the page after the entry which the check has reached.
 */
async function askAhead({ project, transport }: Connection, page: Page): Promise<(after: Head) => Promise<Page>> {
  const end = page.entries.at(-1)?.seq ?? page.head.seq;
  const ahead = end < page.head.seq && !transport.embedded ? transport.pull(project, end) : undefined;
  if (ahead) {
    // It is never awaited if this page fails.
    ahead.catch(() => {});
    // The check does not let the event loop turn, so the request must leave first.
    await new Promise((resolve) => setTimeout(resolve));
  }
  return async (after) => {
    const next = await expectingLog(after, (after.seq === end && ahead) || transport.pull(project, after.seq));
    checkPage(after, next);
    return next;
  };
}

/**
 * Verifies and stores a page, and all that follows it up to the relay's head.
 * @param asked - The pin as it was read before the request. A later one would make an honest reply look rolled back.
 */
export async function absorb(connection: Connection, asked: Head, first: Page): Promise<void> {
  const { project, access, progress } = connection;
  checkPage(asked, first);
  let page: Page | null = first.entries.length > 0 ? first : null;
  while (page) {
    let current: Page = page;
    let pageAfter = await askAhead(connection, current);
    const resume = await access.write(async (replica) => {
      const checker = new LogChecker(project, await replica.log.head(), replica.log);
      for (;;) {
        await store(replica, checker, current, asked.seq === 0);
        if (checker.head.seq >= current.head.seq) break;
        progress(checker.head.seq, current.head.seq);
        if (checker.settled) return checker.head;
        // A part is missing. Nothing may be kept until its deletion comes, so this transaction stays open.
        current = await pageAfter(checker.head);
        pageAfter = await askAhead(connection, current);
      }
      if (!checker.settled) await refuseIfRemoved(replica);
      checker.requireSettled();
      await replica.refreshIndex();
      return null;
    });
    page = resume && (await pageAfter(resume));
  }
}

/** As `pull`, and returns the relay's first page. */
export async function pullFrom(
  connection: Connection,
  pin: Head,
  options?: Parameters<Transport["pull"]>[2],
): Promise<Page | undefined> {
  const asking = connection.transport.pull(connection.project, pin.seq, options).catch(async (error) => {
    // A relay does not know a key that this device took after its account had left the project.
    if (!hasCode(error, "PROJECT_NOT_FOUND") || !(await connection.access.read((view) => view.shutOut()))) throw error;
    return undefined;
  });
  const page = await expectingLog(pin, asking);
  if (page) await absorb(connection, pin, page);
  return page;
}

/** @param from - The pin, if the caller has read it already. */
export async function pull(connection: Connection, from?: Head): Promise<void> {
  await pullFrom(connection, from ?? (await connection.access.read((replica) => replica.head())));
}
