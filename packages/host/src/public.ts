// What `import … from "openmates-tasks"` gives. Programs depend on every name here.
export type {
  AgentInfo,
  AssistantInfo,
  ChatMessage,
  ChatReply,
  Connection,
  Priming,
  SetupResult,
  TaskConnection,
  WorkResult,
} from "@openmates/agents";
export type * from "@openmates/automation/types";
export type { AddedBridge, BridgeInfo, BridgeSync, ExportResult, ImportResult } from "@openmates/bridges";
export type {
  ActivityEntry,
  Attachment,
  AttachmentContent,
  AttachmentInput,
  BoardColumn,
  Caller,
  Deletion,
  Dependencies,
  ErrorCode,
  HistoryEntry,
  Inbox,
  Move,
  Notice,
  Progress,
  ProjectInfo,
  Role,
  SearchResult,
  Status,
  Task,
  TaskDetails,
  TaskEvent,
  TaskList,
  TaskStream,
  Tree,
  WavePlan,
} from "@openmates/sdk";
export { hasCode, OpenMatesError } from "@openmates/sdk";
export { type Client, openClient } from "./client.ts";
export type { DoctorReport, Finding } from "./doctor/check.ts";
export type { ClientOptions } from "./session/options.ts";
