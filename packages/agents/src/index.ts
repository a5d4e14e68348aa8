// The operations of this package, their results, and what a front end needs at every start.
import { holdRecord } from "./assistant/hold.ts";
import { recordingRecord } from "./tools/recording.ts";

export type { ChatMessage, ChatReply } from "./assistant/chat.ts";
export { chatOperations } from "./assistant/chat-operations.ts";
export type { Chat, ChatList, ChatSummary, ChatTurn } from "./assistant/chat-store.ts";
export { type AssistantInfo, assistantOperations } from "./assistant/operations.ts";
export type { ModelProvider } from "./assistant/provider.ts";
export { readSettings } from "./assistant/settings.ts";
export type { TaskBrief } from "./briefing/brief.ts";
export type { OwnTask, PrimedTask, Priming } from "./briefing/prime.ts";
export { primeText } from "./briefing/prime-text.ts";
export type { Quote } from "./briefing/quotes.ts";
export type { Connection, ResumeResult, TaskConnection } from "./links/connection.ts";
export { linkOperations } from "./links/operations.ts";
export type { WorkResult } from "./links/work.ts";
export { agentOperations } from "./registry/operations.ts";
export type { AgentInfo, AgentList, AgentResult } from "./registry/types.ts";
export type { SetupChange, SetupResult } from "./setup/run.ts";
export { withSandboxAdvice } from "./setup/sandbox-advice.ts";
export { type Recording, type RecordingChoice, recordingOperations } from "./tools/recording.ts";

export const agentRecords = [holdRecord, recordingRecord];
