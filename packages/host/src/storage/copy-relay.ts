import { copyFileSync, existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { RELAY_FILE, stateFolderError } from "./state-folder.ts";

/** Copies the embedded relay of another state folder to `to`, unless that exists. False if `folder` has none. */
export function copyRelay(folder: string, to: string): boolean {
  const from = join(folder, RELAY_FILE);
  if (!existsSync(from)) return false;
  if (existsSync(to)) return true;
  try {
    // The database comes last, so that a copy which is cut short is made again.
    if (existsSync(`${from}-wal`)) copyFileSync(`${from}-wal`, `${to}-wal`);
    copyFileSync(from, `${to}.new`);
    renameSync(`${to}.new`, to);
  } catch (cause) {
    throw stateFolderError(dirname(to), cause);
  }
  return true;
}
