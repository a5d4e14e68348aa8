import { linkOperations } from "@openmates/agents/links/operations";
import { bridgeOperations } from "@openmates/bridges";
import { sdkOperations } from "@openmates/sdk";
import { doctor } from "./doctor/operation.ts";

/** Every package's operations. The SDK's methods, the CLI, the MCP server and the board all derive from this table. */
export const operations = {
  ...sdkOperations,
  ...bridgeOperations,
  ...linkOperations,
  doctor,
};

export type Operations = typeof operations;
