import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "@openmates/agents/system";
import { PROXY_VARIABLES } from "@openmates/proxy";

/** They name a file or folder, perhaps from where the user stands. */
const PATHS = [
  "CODEX_HOME",
  "CLAUDE_CONFIG_DIR",
  "XDG_CONFIG_HOME",
  "XDG_DATA_HOME",
  "GH_CONFIG_DIR",
  "GLAB_CONFIG_DIR",
  "GNUPGHOME",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "GIT_SSL_CAINFO",
  "SSH_AUTH_SOCK",
];
const OTHERS = [
  "PATH",
  "SSL_CERT_DIR",
  "GH_HOST",
  "GITLAB_HOST",
  "OPENMATES_KEYSTORE",
  "OPENMATES_RELAY_TIMEOUT",
  "ALL_PROXY",
  "all_proxy",
  ...PROXY_VARIABLES,
];

/** launchd gives each of its agents the current one, and its name changes at every login. */
const LAUNCHD_SOCKET = /com\.apple\.launchd\./;
/** fnm makes these links for one shell. */
const PASSING_FOLDER = /fnm_multishells/;

/** The agents that npm installed lie beside Node, and must be found once that shell has gone. */
const lastingPath = (path: string): string =>
  path
    .split(delimiter)
    .map((folder) => (PASSING_FOLDER.test(folder) && existsSync(folder) ? realpathSync(folder) : folder))
    .join(delimiter);

/** A service's file is plain text, so it gets the variables that say where things are, and no key or token. */
export function serviceVariables(env: Environment, cwd: string): [string, string][] {
  return [...PATHS, ...OTHERS].flatMap((name): [string, string][] => {
    const value = env[name];
    if (!value || (name === "SSH_AUTH_SOCK" && LAUNCHD_SOCKET.test(value))) return [];
    if (name === "PATH") return [[name, lastingPath(value)]];
    return [[name, PATHS.includes(name) ? resolve(cwd, value) : value]];
  });
}

/** Node knows only its real path, which often holds its version. A link to it on `PATH` outlives an upgrade. */
export function lastingNode(node: string, env: Environment): string {
  const links = (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !PASSING_FOLDER.test(folder))
    .map((folder) => join(folder, "node"));
  return links.find((link) => link !== node && existsSync(link) && realpathSync(link) === node) ?? node;
}
