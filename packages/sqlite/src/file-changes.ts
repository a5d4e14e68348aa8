import { type FSWatcher, watch } from "node:fs";
import { elapsedMs } from "./clock.ts";

const POLL_MS = { active: 10, unwatched: 25, quiet: 500 };
/** A write to the WAL comes before its commit can be seen, by as long as the disk takes to sync. */
const ACTIVE_MS = 150;

/** Calls `look` often just after another process may have written the database, and seldom otherwise. */
export function whenWritten(file: string, look: () => void): () => void {
  let writtenAt = -Infinity;
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  const poll = (): void => {
    const active = elapsedMs() - writtenAt < ACTIVE_MS;
    clearTimeout(timer);
    timer = setTimeout(poll, POLL_MS[active ? "active" : watcher ? "quiet" : "unwatched"]);
    look();
  };
  try {
    watcher = watch(`${file}-wal`, () => {
      const wasQuiet = elapsedMs() - writtenAt >= ACTIVE_MS;
      writtenAt = elapsedMs();
      if (wasQuiet) poll();
    }).on("error", () => {
      watcher = undefined;
    });
  } catch {
    // The database is in memory, or the system has no watches left.
  }
  timer = setTimeout(poll, POLL_MS.active);
  return () => {
    clearTimeout(timer);
    watcher?.close();
  };
}
