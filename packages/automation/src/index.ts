export { automationExtension } from "./extension.ts";
export * from "./operations/table.ts";
export { stateName } from "./states.ts";
export type * from "./types.ts";
