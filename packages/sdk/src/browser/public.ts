// What `import … from "openmates-tasks/browser"` gives. Programs depend on every name here.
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
} from "../index.ts";
export { hasCode, OpenMatesError } from "../index.ts";
export { type Client, type ClientOptions, openClient } from "./open.ts";
