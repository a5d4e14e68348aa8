import type { Database } from "../store/database.ts";
import { lockLog } from "../store/logs.ts";
import { dropStage, ENTRY_TABLES } from "../store/stages.ts";
import { reapBlobs } from "./sweep.ts";

const LOG_TABLES = [...ENTRY_TABLES, "derived_rows", "slots", "hooks", "deliveries"];

/** Erases all that the relay holds of a project. */
export async function forgetLog(database: Database, project: string): Promise<void> {
  await database.transaction(async (sql) => {
    const log = await lockLog(sql, project);
    if (!log) return;
    sql.scrub();
    dropStage(sql, log);
    for (const table of LOG_TABLES) sql.run(`DELETE FROM ${table} WHERE log = ?1`, log.id);
    sql.run("UPDATE blobs SET state = 'erased' WHERE log = ?1", log.id);
    sql.run("DELETE FROM logs WHERE id = ?1", log.id);
  });
  await reapBlobs(database);
}
