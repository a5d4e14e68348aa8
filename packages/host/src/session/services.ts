import { existsSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { currentThread } from "@openmates/agents/system";
import type { RunnerServices } from "@openmates/automation/computer/local-runner";
import { automationExtension } from "@openmates/automation/extension";
import { proxyFor } from "@openmates/proxy";
import { openEmbeddedTransport } from "@openmates/relay/embedded";
import { type Caller, EMBEDDED, fail, hashFields, lazy, relayBase } from "@openmates/sdk";
import { type Services, withPrefix } from "@openmates/sdk/platform";
import { TEMPORARY } from "@openmates/sqlite";
import { findFolder } from "../storage/folder.ts";
import { NodeKeyStore } from "../storage/key-store.ts";
import { openSqliteStore } from "../storage/sqlite-store.ts";
import {
  CATALOG_FILE,
  catalogBackupIn,
  type Env,
  findStateDir,
  prepareStateDir,
  RELAY_FILE,
  REPLICA_FILE,
} from "../storage/state-folder.ts";
import { keepSwept } from "../storage/sweep.ts";
import type { ClientOptions } from "./options.ts";

function findCaller(env: Env): Caller | undefined {
  const thread = currentThread(env);
  if (thread) return { ai: thread.identity, thread: thread.id.toLowerCase() };
  // Gemini CLI marks its shell, but names no thread.
  return env.GEMINI_CLI ? { ai: "gemini" } : undefined;
}

function findUserName(env: Env): string {
  try {
    return env.USER || env.LOGNAME || env.USERNAME || userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return "user";
  }
}

function findWait({ OPENMATES_RELAY_TIMEOUT: seconds }: Env): { full: number } | undefined {
  if (!seconds?.trim()) return undefined;
  if (!(Number(seconds) > 0)) fail("USAGE", "OPENMATES_RELAY_TIMEOUT must be a number of seconds, such as 90.");
  return { full: Number(seconds) * 1000 };
}

/** Gives the SDK this computer: SQLite, the key store, the embedded relay, HTTP and the agents. */
export async function openServices(options: ClientOptions = {}): Promise<Services & RunnerServices> {
  const { env = process.env, onNotice, onProgress, now } = options;
  const cwd = resolve(options.cwd ?? ".");
  const token = env.OPENMATES_TOKEN?.trim() || undefined;
  const ownDir = options.stateDir ? resolve(cwd, options.stateDir) : findStateDir(env, cwd);
  // A token's replica stands apart, so that it neither sees nor disturbs an identity that is here already.
  const stateDir = token ? join(ownDir, "tokens", hashFields("token folder", token).slice(0, 16)) : ownDir;
  prepareStateDir(stateDir);
  keepSwept(ownDir);
  const relayFile = join(stateDir, RELAY_FILE);
  const store = await openSqliteStore(join(stateDir, REPLICA_FILE));
  const hasData = async (): Promise<boolean> =>
    existsSync(relayFile) ||
    existsSync(join(stateDir, CATALOG_FILE)) ||
    (await store.read((stored) => stored.range({ ...withPrefix(""), limit: 1 }))).length > 0;
  // Every bundled file stands beside the program.
  const computer = { stateDir, cwd, env, program: [process.execPath, join(import.meta.dirname, "openmates.cjs")] };

  return {
    store,
    keyStore: new NodeKeyStore(stateDir, env, hasData, onNotice),
    catalogBackup: catalogBackupIn(stateDir),
    setAsideDamagedRelay: async (device) =>
      (await import("../storage/damaged-relay.ts")).setAsideDamagedRelay(relayFile, device),
    copyRelayFrom: async (folder) =>
      (await import("../storage/copy-relay.ts")).copyRelay(resolve(cwd, folder), relayFile),
    scratchStore: () => openSqliteStore(TEMPORARY),
    finisher: async () => (await import("./finisher.ts")).finisherOn(computer),
    async connect(address, signer, http) {
      if (address.url === EMBEDDED) return openEmbeddedTransport(relayFile, signer.publicKey);
      const options = { ...http, waitMs: findWait(env) };
      const proxy = proxyFor(env, relayBase(address));
      return proxy
        ? (await import("./proxied-http.ts")).connectThrough(proxy, env, address, signer, options)
        : (await import("./node-http.ts")).connectHttp(address, signer, options);
    },
    token,
    deviceName: () => hostname().split(".")[0] ?? "",
    userName: () => findUserName(env),
    project: options.project ?? (env.OPENMATES_PROJECT || undefined),
    caller: options.caller ?? findCaller(env),
    computer,
    folder: lazy(() => findFolder(cwd)),
    files: async () => (await import("../storage/files.ts")).filesFrom(cwd),
    async verifyThread(ai, id) {
      const { loadDriver } = await import("@openmates/agents/drivers");
      return (await loadDriver(ai, { env })).verifyThread(id);
    },
    assistant: async () => (await import("@openmates/agents/assistant")).assistant,
    onLeft: async (project) => (await import("@openmates/agents/assistant")).eraseChats(project),
    ...automationExtension,
    runner: async () => (await import("@openmates/runner/local-runner")).localRunner,
    onSubmitted: async (...call) =>
      (await import("@openmates/runner/reports/request")).requestReports(...call).catch(() => {}),
    onNotice,
    onProgress,
    now,
  };
}
