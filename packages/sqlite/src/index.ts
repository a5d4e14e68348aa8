export { whenWritten } from "./file-changes.ts";
export { lockFile } from "./file-lock.ts";
export { isDamage, Sqlite, type SqliteOptions, type SqliteTransaction, type SqlValue, TEMPORARY } from "./sqlite.ts";
