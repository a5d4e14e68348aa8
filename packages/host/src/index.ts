export { primeText, withSandboxAdvice } from "@openmates/agents";
export { STATE_NAMES } from "@openmates/automation";
export type * from "@openmates/automation/types";
export * from "@openmates/sdk";
export * from "./everyday-operations.ts";
export * from "./open.ts";
export * from "./operations.ts";
export * from "./options.ts";
