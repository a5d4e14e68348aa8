import { type Entry, type Head, NO_HASH, type Page } from "@openmates/protocol";
import { readEntries } from "../store/entries.ts";
import { headOf, readHashes } from "../store/logs.ts";
import { openLog, type RelayContext, type Requester } from "./access.ts";

export type ReadPage = (requester: Requester, project: string, after: number) => Promise<Page>;

async function readable(context: RelayContext, requester: Requester, project: string): Promise<[log: number, Head]> {
  const [log, { until }] = await openLog(context, requester, project);
  if (until === null) return [log.id, headOf(log)];
  const hashes = await readHashes(context.database, project, [until]);
  return [log.id, { seq: until, hash: hashes.get(until) ?? NO_HASH }];
}

/** Callers who want the same page at once, as a project's watchers do, share one reading. */
export function pageReader(context: RelayContext): ReadPage {
  const readings = new Map<string, Promise<Entry[]>>();
  return async (requester, project, after) => {
    const [log, head] = await readable(context, requester, project);
    if (head.seq <= after) return { head, entries: [] };
    const key = `${log} ${after} ${head.seq}`;
    const reading =
      readings.get(key) ?? readEntries(context.database, log, after, head.seq).finally(() => readings.delete(key));
    readings.set(key, reading);
    const entries = await reading;
    // A deletion may have landed meanwhile. The head must reach it, or the part would seem withheld.
    const erased = entries.some(({ parts }) => parts.includes(null));
    return { head: erased ? (await readable(context, requester, project))[1] : head, entries };
  };
}
