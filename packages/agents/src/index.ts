// The operations of this package, their results, and what a front end needs at every start.

export type { ChatMessage, ChatReply } from "./assistant/chat.ts";
export { type AssistantInfo, assistantOperations } from "./assistant/operations.ts";
export { readSettings } from "./assistant/settings.ts";
export { start } from "./assistant/start.ts";
export type { Priming } from "./briefing/prime.ts";
export { primeText } from "./briefing/prime-text.ts";
export type { Connection, TaskConnection } from "./links/connection.ts";
export { linkOperations } from "./links/operations.ts";
export type { WorkResult } from "./links/work.ts";
export { agentOperations } from "./registry/operations.ts";
export type { AgentInfo } from "./registry/types.ts";
export type { SetupResult } from "./setup/run.ts";
export { withSandboxAdvice } from "./setup/sandbox-advice.ts";
export { recordingOperations } from "./tools/recording.ts";
