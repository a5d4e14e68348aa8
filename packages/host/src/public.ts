// What `import … from "openmates-tasks"` gives. Programs depend on every name here.
export type { ExportResult, ImportResult } from "@openmates/bridges";
export type {
  ActivityEntry,
  BoardColumn,
  Caller,
  ErrorCode,
  Notice,
  Progress,
  ProjectInfo,
  Role,
  Status,
  Task,
  TaskEvent,
  TaskList,
  TaskStream,
} from "@openmates/sdk";
export { hasCode, OpenMatesError } from "@openmates/sdk";
export { type Client, openClient } from "./open.ts";
export type { ClientOptions } from "./options.ts";
