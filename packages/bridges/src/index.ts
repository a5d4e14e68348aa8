// The operations of this package, their results, and its records.
import { importRecord } from "./import/import-record.ts";
import { syncRecord } from "./sync/state.ts";

export type { ExportFormat, ExportResult } from "./export/export-tasks.ts";
export type { ImportResult } from "./import/import-tasks.ts";
export { liveBridgeOperations } from "./operations/bridges.ts";
export { bridgeOperations } from "./operations/files.ts";
export type { BridgeTrust, RunnerHooks } from "./sync/bridge.ts";
export type {
  BridgeInfo,
  BridgeList,
  BridgeProblem,
  BridgeResult,
  BridgeSync,
  BridgeSyncResult,
  StoppedBridges,
} from "./sync/health.ts";
export type { AddedBridge, RemovedBridge } from "./sync/manage.ts";
export type { PublishedTasks } from "./sync/publish.ts";
export { readText } from "./text/file.ts";
export type { Step } from "./tracker/service.ts";

export const bridgeRecords = [importRecord, syncRecord];
