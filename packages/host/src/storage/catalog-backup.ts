import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CatalogBackup } from "@openmates/sdk/platform";
import { CATALOG_FILE, RELAY_FILE, stateFolderError } from "./state-folder.ts";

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
