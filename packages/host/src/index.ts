export { primeText } from "@openmates/agents/briefing/prime-text";
export { withSandboxAdvice } from "@openmates/agents/links/sandbox";
export * from "@openmates/sdk";
export { agentFlag, providerName } from "@openmates/sdk/tasks/links";
export * from "./open.ts";
export * from "./operations.ts";
export * from "./options.ts";
export { openServices } from "./services.ts";
export { findStateDir } from "./state-folder.ts";
