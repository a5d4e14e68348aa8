export { primeText, withSandboxAdvice } from "@openmates/agents";
export { STATE_NAMES } from "@openmates/automation";
export type * from "@openmates/automation/types";
export * from "@openmates/sdk";
export * from "./client.ts";
export * from "./everyday-operations.ts";
export * from "./operations.ts";
export * from "./session/open.ts";
export * from "./session/options.ts";
