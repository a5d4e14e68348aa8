import type { Environment } from "../../system/environment.ts";
import { printedBy } from "../../system/process-tree.ts";

const KEYCHAIN_MS = 10_000;

/**
 * On macOS Cursor keeps its login in the keychain. No sandbox can open one entry without the others, among them our
 * device key, so the entry is read out here. Returns the variables that keep Cursor away from the keychain.
 */
export async function cursorLogin(env: Environment, platform: string = process.platform): Promise<Environment> {
  if (platform !== "darwin" || env.AGENT_CLI_CREDENTIAL_STORE) return {};
  if (env.CURSOR_API_KEY || env.CURSOR_AUTH_TOKEN) return { AGENT_CLI_CREDENTIAL_STORE: "memory" };
  const query = ["find-generic-password", "-s", "cursor-access-token", "-a", "cursor-user", "-w"];
  const token = (await printedBy("security", query, { env, timeout: KEYCHAIN_MS })).trim();
  return token
    ? { AGENT_CLI_CREDENTIAL_STORE: "memory", CURSOR_AUTH_TOKEN: token }
    : { AGENT_CLI_CREDENTIAL_STORE: "file" };
}
