import {
  agentOperations,
  assistantOperations,
  chatOperations,
  linkOperations,
  recordingOperations,
} from "@openmates/agents";
import { automationOperations } from "@openmates/automation";
import { bridgeOperations, liveBridgeOperations } from "@openmates/bridges";
import { runnerOperations } from "@openmates/runner";
import { flag, joinOperations, operation, sdkOperations } from "@openmates/sdk";
import type { DoctorReport } from "./doctor/check.ts";

const doctor = operation({
  description: "Check keys, relays and agents, and say how to mend each fault",
  access: "read",
  input: () => ({ tryModel: flag("Also try a tool call with the built-in assistant's model") }),
  run: async (input, { session }): Promise<DoctorReport> => (await import("./doctor/index.ts")).examine(session, input),
});

/** Every package's operations. The SDK's methods, the CLI, the MCP server and the board all derive from this table. */
export const operations = joinOperations(
  sdkOperations,
  bridgeOperations,
  liveBridgeOperations(async () => (await import("./servers/runner-link.ts")).runnerLink),
  linkOperations,
  agentOperations,
  assistantOperations,
  chatOperations,
  recordingOperations,
  automationOperations,
  runnerOperations(async (...call) => (await import("./servers/runner-bridges.ts")).keepBridgesGoing(...call)),
  { doctor },
);

export type Operations = typeof operations;
