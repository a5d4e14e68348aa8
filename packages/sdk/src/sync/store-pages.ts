// Verifying needs all the rules. It stands apart so that a read which finds no news does not load them.
import { fail, type Head, isCurrentDevice, LogChecker, type Page, rowKey } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { noteCollisions } from "./notices.ts";
import { type Connection, checkPage, expectingLog, failAsLost, OTHER_HISTORY } from "./pull.ts";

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

/** The work of `absorb`, for a first page that has entries. */
export async function storePages(connection: Connection, asked: Head, first: Page): Promise<void> {
  const { project, access, progress } = connection;
  let page: Page | null = first;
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
