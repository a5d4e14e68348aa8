export { primeText } from "@openmates/agents/briefing/prime-text";
export { withSandboxAdvice } from "@openmates/agents/links/sandbox";
export { STATE_NAMES } from "@openmates/runner";
export type * from "@openmates/runner/types";
export * from "@openmates/sdk";
export * from "./everyday-operations.ts";
export * from "./open.ts";
export * from "./operations.ts";
export * from "./options.ts";
