import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { found, isInside } from "../../sandbox/paths.ts";
import { portVariables } from "../../sandbox/ports.ts";
import type { Tunnel } from "../../sandbox/tunnel.ts";
import { shownByEveryName, type Visibility, viewOf, visibleDenied, withoutLinks } from "../../sandbox/view.ts";
import { claudeHome, type Environment, secretNames } from "../../system/environment.ts";
import type { PrivateFolder } from "../../system/private-folder.ts";
import { mcpServersOf, type PreparedRun } from "../turns.ts";

/** In a permission rule, `//` starts an absolute path and the rest is a gitignore pattern. */
const pathPattern = (path: string): string => `/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
const rulesFor = (tool: string, paths: string[]): string[] =>
  paths.map(pathPattern).flatMap((path) => [`${tool}(${path})`, `${tool}(${path}/**)`]);

/** What its commands and tools read of its own: no other folder's transcripts, and no settings. */
function ownFolders(folder: string, env: Environment): string[] {
  const name = folder.replace(/[^a-zA-Z0-9]/g, "-");
  const home = claudeHome(env);
  const temporary = join(env.CLAUDE_CODE_TMPDIR || env.TMPDIR || tmpdir(), `claude-${process.getuid?.()}`);
  // Only what exists can be shown, and it makes these once it is running.
  const made = [join(home, "shell-snapshots"), join(home, "projects", name), join(temporary, name)];
  return [
    ...made.filter((path) => found(() => [mkdirSync(path, { recursive: true, mode: 0o700 })]).length > 0),
    ...["skills", "plugins/cache"].map((part) => join(home, part)),
  ];
}

/** The user's settings may exclude a command from the sandbox, and a request to run one does not say so. */
export function onlyInSandbox(command: string): string {
  const refusal = "This command does not run in the sandbox. Ask to run it outside.";
  return `[ -n "$SANDBOX_RUNTIME" ] || { echo "${refusal}" >&2; exit 126; }\n${command}`;
}

/**
 * The arguments and variables of an unattended run.
 * @param privateFolder - The agent cannot read it.
 */
export function confine(
  options: PreparedRun,
  env: Environment,
  privateFolder: PrivateFolder,
  tunnel: Tunnel | undefined,
): { args: string[]; env: Environment; view: Visibility } {
  const { mcpServer, readOnly, frozenPaths = [] } = options;
  const deniedPaths = [...options.deniedPaths, privateFolder.path];
  const programs = tunnel ? [process.execPath] : [];
  const view = viewOf(env, { ...options, deniedPaths, needed: ownFolders(options.folder, env), programs });
  const denied = visibleDenied(view);
  const unwritable = [...denied, ...frozenPaths];
  const secrets = secretNames(env);

  const settings = {
    // A hook keeps the file tools out of the home folder.
    disableAllHooks: false,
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
      filesystem: {
        denyRead: [...view.hidden, ...denied],
        allowRead: shownByEveryName(view, (path) => isInside(path, ...view.hidden)),
        allowWrite: tunnel ? [tunnel.pipes] : [],
        denyWrite: unwritable,
      },
      credentials: { envVars: secrets.map((name) => ({ name, mode: "deny" })) },
    },
  };
  const mcpServers = mcpServersOf(options);

  const exports = Object.entries({ ...view.variables, ...portVariables(options.ports) }).map(
    ([name, value]) => `export ${name}=${value}\n`,
  );

  return {
    view,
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
    env: {
      // Its sandbox keeps a link only if all that it leads to is shown. Its login is filed under its folder's name.
      ...withoutLinks(view, { ...env, CLAUDE_CONFIG_DIR: undefined }),
      // Only its sandbox may set this.
      SANDBOX_RUNTIME: undefined,
      // This script runs before every command, also one that was allowed out of the sandbox.
      CLAUDE_ENV_FILE: privateFolder.write(
        "env.sh",
        [...secrets.map((name) => `unset ${name}\n`), ...exports, tunnel?.script ?? ""].join(""),
      ),
    },
  };
}
