export { removedDeviceOperations } from "./devices/operations.ts";
export * from "./operations.ts";
export { STATE_NAMES } from "./states.ts";
export type * from "./types.ts";
