// What `import … from "openmates-tasks"` gives. Programs depend on every name here.
export type { ChatMessage, ChatReply } from "@openmates/agents/assistant/chat";
export type { AssistantInfo } from "@openmates/agents/assistant/operations";
export type { Priming } from "@openmates/agents/briefing/prime";
export type { AgentInfo } from "@openmates/agents/further/types";
export type { Connection, TaskConnection } from "@openmates/agents/links/connection";
export type { WorkResult } from "@openmates/agents/links/work";
export type { SetupResult } from "@openmates/agents/setup/run";
export type { AddedBridge, BridgeInfo, BridgeSync, ExportResult, ImportResult } from "@openmates/bridges";
export type * from "@openmates/runner/types";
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
  TaskEvent,
  TaskInContext,
  TaskList,
  TaskStream,
  Tree,
  WavePlan,
} from "@openmates/sdk";
export { hasCode, OpenMatesError } from "@openmates/sdk";
export type { DoctorReport, Finding } from "./doctor/check.ts";
export { type Client, openClient } from "./open.ts";
export type { ClientOptions } from "./options.ts";
