import {
  type Advice,
  type Commit,
  fail,
  type Head,
  hasCode,
  integrityError,
  type Page,
  suggest,
  type Transport,
  type Verdict,
  type Wake,
} from "@openmates/protocol";
import type { Access } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";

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

export const OTHER_HISTORY = "The relay has another history than this device has verified.";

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

/**
 * Verifies and stores a page, and all that follows it up to the relay's head.
 * @param asked - The pin as it was read before the request. A later one would make an honest reply look rolled back.
 */
export async function absorb(connection: Connection, asked: Head, first: Page): Promise<void> {
  checkPage(asked, first);
  if (first.entries.length > 0) await (await import("./store-pages.ts")).storePages(connection, asked, first);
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
