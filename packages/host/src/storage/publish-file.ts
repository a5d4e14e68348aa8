import { closeSync, fsyncSync, linkSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { randomBytes, toHex } from "@openmates/sdk";

/**
 * Creates a private file whole and durably, unless it exists: false means that another process was first.
 * It uses `link`, because `rename` would let each of several racing processes replace the file of the one before.
 */
export function publishFile(path: string, text: string): boolean {
  const draft = `${path}.${toHex(randomBytes(8))}.new`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
    // The loser syncs too: it is about to store data that only the winner's file opens.
    syncFolder(dirname(path));
  }
}

/** Replaces a private file whole and durably. The caller shuts other writers out. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  syncFolder(dirname(path));
}

function syncFolder(path: string): void {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const folder = openSync(path, "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}
