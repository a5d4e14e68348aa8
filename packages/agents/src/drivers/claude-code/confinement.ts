import { gitVariables } from "../../sandbox/credentials.ts";
import type { Environment } from "../driver.ts";
import { secretNames } from "../environment.ts";
import type { PrivateFolder } from "../private-folder.ts";
import type { PreparedRun } from "../turns.ts";

/** In a permission rule, `//` starts an absolute path and the rest is a gitignore pattern. */
const pathPattern = (path: string): string => `/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
const rulesFor = (tool: string, paths: string[]): string[] =>
  paths.map(pathPattern).flatMap((path) => [`${tool}(${path})`, `${tool}(${path}/**)`]);

/**
 * The arguments and variables of an unattended run.
 * @param privateFolder - The agent cannot read it.
 */
export function confine(
  options: PreparedRun,
  env: Environment,
  privateFolder: PrivateFolder,
): { args: string[]; env: Environment } {
  const { mcpServer, readOnly, frozenPaths = [] } = options;
  const denied = [...options.deniedPaths, privateFolder.path];
  const unwritable = [...denied, ...frozenPaths];
  const secrets = secretNames(env);

  const settings = {
    permissions: {
      allow: mcpServer ? [`mcp__${mcpServer.name}`] : [],
      // Leaving the sandbox is always a question, whatever the user's own rules allow.
      ask: ["Bash(dangerouslyDisableSandbox:true)"],
      // The sandbox binds commands only; these bind the file tools.
      deny: [...rulesFor("Read", denied), ...rulesFor("Edit", unwritable)],
    },
    // A read-only run has no tool that runs commands, so it works where the sandbox is not installed.
    sandbox: {
      enabled: !readOnly,
      failIfUnavailable: !readOnly,
      autoAllowBashIfSandboxed: true,
      filesystem: { denyRead: denied, denyWrite: unwritable },
      credentials: { envVars: secrets.map((name) => ({ name, mode: "deny" })) },
    },
  };
  const mcpServers = mcpServer
    ? { [mcpServer.name]: { command: mcpServer.command, args: mcpServer.args, env: mcpServer.env } }
    : {};

  const exports = Object.entries(gitVariables(env, denied)).map(([name, value]) => `export ${name}=${value}\n`);

  return {
    args: [
      // Without this the repository's hooks run, trusted or not.
      "--setting-sources=user",
      `--settings=${privateFolder.write("settings.json", JSON.stringify(settings))}`,
      "--strict-mcp-config",
      `--mcp-config=${privateFolder.write("mcp.json", JSON.stringify({ mcpServers }))}`,
      "--permission-mode=acceptEdits",
      "--permission-prompt-tool=stdio",
      ...(readOnly ? ["--tools=Read,Grep,Glob"] : []),
    ],
    // This script runs before every command, also one that was allowed out of the sandbox.
    env: {
      CLAUDE_ENV_FILE: privateFolder.write(
        "env.sh",
        [...secrets.map((name) => `unset ${name}\n`), ...exports].join(""),
      ),
    },
  };
}
