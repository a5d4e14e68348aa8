export { primeText, withSandboxAdvice } from "@openmates/agents";
export { PrivateFolder } from "@openmates/agents/system";
export { stateName } from "@openmates/automation";
export type * from "@openmates/automation/types";
export { readText } from "@openmates/bridges";
export * from "@openmates/sdk";
export * from "./client.ts";
export * from "./everyday-operations.ts";
export * from "./operations.ts";
export * from "./session/open.ts";
export * from "./session/options.ts";

export const notifying = () => import("@openmates/runner/system/notify");
