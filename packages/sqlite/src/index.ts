export { whenWritten } from "./file-changes.ts";
export { lockFile } from "./file-lock.ts";
export { Sqlite, type SqliteTransaction, type SqlValue, TEMPORARY } from "./sqlite.ts";
