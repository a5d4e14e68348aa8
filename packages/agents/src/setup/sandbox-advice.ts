import { AI_NAMES, agentFlag, type ErrorCode } from "@openmates/sdk";
import { currentThread, type Environment } from "../system/environment.ts";

/** What a sandbox causes: it shuts off the state folder, the keychain's socket and the network. */
const SANDBOX_FAULTS: ErrorCode[] = ["STORAGE_ERROR", "KEYSTORE_UNAVAILABLE", "RELAY_UNREACHABLE"];

/** The usual advice would have an agent set another state folder, and write to a board that nobody reads. */
export function withSandboxAdvice(code: ErrorCode, message: string, env: Environment): string {
  const ai = currentThread(env)?.identity;
  if (!ai || !SANDBOX_FAULTS.includes(code)) return message;
  return (
    `${AI_NAMES[ai]}'s sandbox may be keeping this command from the board. Use the tools of the openmates MCP server ` +
    `instead. If you have none, ask the user to run this in a terminal of their own: openmates setup ${agentFlag(ai)}\n` +
    `Do not switch to another state folder, which would be another board.\nThe fault, for the user: ${message}`
  );
}
