// What `import … from "openmates-tasks/browser"` gives. Programs depend on every name here.
export type * from "@openmates/automation/types";
export type {
  ActivityEntry,
  Attachment,
  AttachmentContent,
  AttachmentInput,
  BoardColumn,
  ErrorCode,
  Notice,
  Progress,
  ProjectInfo,
  RelayAddress,
  Role,
  Status,
  Task,
  TaskEvent,
  TaskList,
  TaskStream,
} from "@openmates/sdk";
export { hasCode, OpenMatesError } from "@openmates/sdk";
export { type Client, type ClientOptions, openClient } from "./client.ts";
