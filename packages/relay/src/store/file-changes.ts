import { type FSWatcher, watch } from "node:fs";

const POLL_MS = { stirred: 10, unwatched: 25, quiet: 500 };
/** A write to the WAL comes before its commit can be seen, by as long as the disk takes to sync. */
const STIRRED_MS = 150;

/** Calls `look` often just after another process may have written the database, and seldom otherwise. */
export function whenWritten(file: string, look: () => void): () => void {
  let stirredAt = 0;
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  const poll = (): void => {
    const stirred = Date.now() - stirredAt < STIRRED_MS;
    clearTimeout(timer);
    timer = setTimeout(poll, POLL_MS[stirred ? "stirred" : watcher ? "quiet" : "unwatched"]);
    look();
  };
  try {
    watcher = watch(`${file}-wal`, () => {
      const wasQuiet = Date.now() - stirredAt >= STIRRED_MS;
      stirredAt = Date.now();
      if (wasQuiet) poll();
    }).on("error", () => {
      watcher = undefined;
    });
  } catch {
    // The database is in memory, or the system has no watches left.
  }
  timer = setTimeout(poll, POLL_MS.stirred);
  return () => {
    clearTimeout(timer);
    watcher?.close();
  };
}
