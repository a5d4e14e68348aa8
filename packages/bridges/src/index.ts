export type { ExportResult } from "./export/export-tasks.ts";
export type { ImportResult } from "./import/import-tasks.ts";
export { bridgeOperations } from "./operations.ts";
export type { RunnerLink } from "./sync/bridge.ts";
export type { BridgeInfo, BridgeSync } from "./sync/health.ts";
export type { AddedBridge } from "./sync/manage.ts";
export { liveBridgeOperations } from "./sync/operations.ts";
