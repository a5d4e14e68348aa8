import { DatabaseSync } from "@photostructure/sqlite";

/**
 * Locks `file`, which is created empty, and returns the function that frees it. Throws at once if it is held.
 * The system frees it when the process ends, however that happens. Node has no such lock, so this borrows SQLite's.
 */
export function lockFile(file: string): () => void {
  const connection = new DatabaseSync(file);
  try {
    connection.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    connection.close();
    throw error;
  }
  return () => connection.close();
}
