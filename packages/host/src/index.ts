export * from "@openmates/sdk";
export * from "./open.ts";
export * from "./operations.ts";
export * from "./options.ts";
export { openServices } from "./services.ts";
export { findStateDir } from "./state-folder.ts";
