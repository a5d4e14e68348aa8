export * from "./installed.ts";
export { type Reply, USAGE } from "./model-dialects.ts";
export * from "./model-server.ts";
export * from "./scratch.ts";
export * from "./terminal.ts";
