import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { OpenMatesError } from "@openmates/sdk";
import type { CatalogBackup } from "@openmates/sdk/platform";

export type Env = Record<string, string | undefined>;

export const REPLICA_FILE = "replica.db";
export const RELAY_FILE = "relay.db";
export const CATALOG_FILE = "catalog.sealed";
export const IDENTITY_FILE = "identity.json";

function platformDataFolder(env: Env): string {
  if (process.platform === "win32") return env.LOCALAPPDATA || join(homedir(), "AppData", "Local");
  const home = env.HOME || homedir();
  if (process.platform === "darwin") return join(home, "Library", "Application Support");
  // The XDG specification says to ignore a relative path.
  return env.XDG_DATA_HOME && isAbsolute(env.XDG_DATA_HOME) ? env.XDG_DATA_HOME : join(home, ".local", "share");
}

/** Not a configuration folder, since people publish those. Agents' sandboxes deny it by this name. */
export function spareKeysFolder(env: Env): string {
  return join(platformDataFolder(env), "openmates-spare-keys");
}

export function findStateDir(env: Env, cwd: string): string {
  // No shell expands a value from a config file, and a folder named "~" would put the key in the user's repository.
  const chosen = env.OPENMATES_STATE_DIR?.replace(/^~(?=$|[/\\])/, () => env.HOME || homedir());
  return resolve(cwd, chosen || join(platformDataFolder(env), "openmates-tasks"));
}

/** Makes the folder if need be, and shuts other users out of it. */
export function prepareStateDir(stateDir: string): void {
  try {
    const stats = statSync(stateDir, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    else if (process.platform !== "win32" && stats.mode & 0o077 && !isShared(stats)) chmodSync(stateDir, 0o700);
  } catch (cause) {
    throw stateFolderError(stateDir, cause);
  }
}

/** Someone else's folder, or a sticky one such as /tmp, is not ours to close. */
function isShared({ uid, mode }: { uid: number; mode: number }): boolean {
  return uid !== process.getuid?.() || (mode & 0o1000) !== 0;
}

export function stateFolderError(stateDir: string, cause: unknown): OpenMatesError {
  return new OpenMatesError(
    "STORAGE_ERROR",
    `The state folder ${stateDir} cannot be used (${(cause as Error).message}). ` +
      "Check that it is a folder which you may write to and that the disk has room, or set OPENMATES_STATE_DIR.",
    { cause },
  );
}

export function catalogBackupIn(stateDir: string): CatalogBackup {
  const path = join(stateDir, CATALOG_FILE);
  return {
    loadCatalog: async () => (existsSync(path) ? readFileSync(path) : null),
    async saveCatalog(sealed) {
      try {
        writeFileSync(`${path}.new`, sealed, { mode: 0o600, flush: true });
        renameSync(`${path}.new`, path);
      } catch (cause) {
        throw stateFolderError(stateDir, cause);
      }
    },
    hasEmbeddedRelay: () => existsSync(join(stateDir, RELAY_FILE)),
  };
}
