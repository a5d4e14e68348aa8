import { bridgeOperations } from "@openmates/bridges";
import { sdkOperations } from "@openmates/sdk";

/** Every package's operations. The SDK's methods, the CLI, the MCP server and the board all derive from this table. */
export const operations = {
  ...sdkOperations,
  ...bridgeOperations,
};

export type Operations = typeof operations;
