import { join } from "node:path";
import { fetchWith } from "@openmates/proxy";
import { pushSender, type RunningRelay, type ServerOptions, startRelay } from "@openmates/relay/server";
import { findStateDir, prepareStateDir } from "../storage/state-folder.ts";

/** Not the embedded relay's file, which knows this computer's devices without any token. */
const SHARED_RELAY_FILE = "shared-relay.db";

function defaultDatabase(): string {
  const stateDir = findStateDir(process.env, ".");
  prepareStateDir(stateDir);
  return join(stateDir, SHARED_RELAY_FILE);
}

/** Starts a relay, and takes what `options` leave out from the environment. */
export function serveRelay(options: Partial<ServerOptions>): Promise<RunningRelay> {
  const { DATABASE_URL, OPENMATES_SIGNUP_TOKEN } = process.env;
  const database = options.database || DATABASE_URL || defaultDatabase();
  const webPush = { send: pushSender(fetchWith(process.env)) };
  return startRelay({ signupToken: OPENMATES_SIGNUP_TOKEN, webPush, ...options, database });
}
