export type { ExportResult } from "./export/export-tasks.ts";
export type { ImportResult } from "./import/import-tasks.ts";
export { bridgeOperations } from "./operations.ts";
