export { automationExtension } from "./extension.ts";
export * from "./operations/table.ts";
export { STATE_NAMES } from "./states.ts";
export type * from "./types.ts";
