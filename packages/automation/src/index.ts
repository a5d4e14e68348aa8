export { automationExtension } from "./extension.ts";
export { removedDeviceOperations } from "./operations/devices.ts";
export * from "./operations/table.ts";
export { STATE_NAMES } from "./states.ts";
export type * from "./types.ts";
