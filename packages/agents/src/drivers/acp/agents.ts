import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Environment, homeOf } from "../../system/environment.ts";
import type { RunOptions } from "../driver.ts";
import type { AgentPaths } from "../sandboxed.ts";

export interface Launch {
  args: string[];
  env?: Environment;
  /** The model is in `args`, so the session need not offer a choice of one. */
  namesModel?: boolean;
  /** Why the agent goes without the board's tools this time. */
  noTools?: string;
}

/** How to start a program that speaks the Agent Client Protocol on its standard input and output. */
export interface AcpAgent {
  command: string;
  npmPackage?: string;
  isOwnSecret(name: string): boolean;
  /** The variables that carry a login which its sandbox cannot reach. */
  login?(env: Environment): Promise<Environment>;
  paths(env: Environment): AgentPaths | null;
  launch(options: RunOptions, env: Environment): Launch;
}

/** Gemini CLI also looks for these above the folder. Those in the home folder are the user's own. */
function geminiProjectFile(folder: string, home: string | undefined): string | undefined {
  for (let at = folder; at !== home && at !== dirname(at); at = dirname(at)) {
    const found = [".gemini", ".env"].map((name) => join(at, name)).find(existsSync);
    if (found) return found;
  }
  return undefined;
}

/** An agent that has never run could not make it, since the home folder is read-only to it. */
function ownFolder(...path: string[]): string {
  mkdirSync(join(...path), { recursive: true, mode: 0o700 });
  return join(...path);
}

/** Only what exists can be made read-only, so missing settings are made, empty. Returns the paths of all. */
function settingsIn(home: string, folders: string[], blankFiles: Record<string, string>): string[] {
  const files = Object.entries(blankFiles).map(([name, blank]) => {
    const path = join(home, name);
    if (!existsSync(path)) writeFileSync(path, blank, { mode: 0o600 });
    return path;
  });
  return [...folders.map((name) => ownFolder(home, name)), ...files];
}

export const KNOWN_AGENTS: Record<"cursor" | "gemini", AcpAgent> = {
  cursor: {
    command: "cursor-agent",
    isOwnSecret: (name) => name.startsWith("CURSOR_"),
    login: async (env) => (await import("./cursor-login.ts")).cursorLogin(env),
    paths(env) {
      const home = ownFolder(homeOf(env), ".cursor");
      return {
        own: [home, ownFolder(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "cursor")],
        frozen: settingsIn(home, ["extensions"], {
          "mcp.json": '{ "mcpServers": {} }\n',
          "hooks.json": '{ "version": 1, "hooks": {} }\n',
        }),
      };
    },
    launch: ({ model }) => ({ args: [...(model ? [`--model=${model}`] : []), "acp"], namesModel: true }),
  },
  gemini: {
    command: "gemini",
    npmPackage: "@google/gemini-cli",
    isOwnSecret: (name) => /^(GEMINI|GOOGLE)_/.test(name),
    paths(env) {
      const home = ownFolder(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");
      const key = env.GOOGLE_APPLICATION_CREDENTIALS ? [env.GOOGLE_APPLICATION_CREDENTIALS] : [];
      const settings = settingsIn(home, ["extensions", "policies", "commands", "skills", "agents", "tmp/bin"], {
        "settings.json": "{}\n",
        "trustedFolders.json": "{}\n",
        "GEMINI.md": "",
        // Gemini reads only the first that it finds, so an empty one would hide the user's own.
        ...(!existsSync(join(home, "../.env")) && {
          ".env": "# While this file exists, Gemini CLI does not read ~/.env.\n",
        }),
      });
      // As a mount of its own, `tmp` cannot be moved aside with the programs in it.
      return { own: [home, join(home, "tmp"), ...key], frozen: [...settings, join(home, ".env"), ...key] };
    },
    launch({ folder, model, mcpServer }, env) {
      // It starts MCP servers only in a folder that it trusts, and there it also runs the folder's hooks and loads .env.
      const projectFile = geminiProjectFile(folder, env.HOME);
      return {
        args: [
          "--acp",
          "--approval-mode=default",
          "--extensions=none",
          // The user's own servers may include ours, which holds the user's keys.
          `--allowed-mcp-server-names=${mcpServer?.name ?? "none"}`,
          ...(model ? [`--model=${model}`] : []),
        ],
        env: { GEMINI_CLI_TRUST_WORKSPACE: String(!projectFile), GEMINI_CLI_NO_RELAUNCH: "true" },
        namesModel: true,
        noTools: projectFile && `it would then also load ${projectFile}`,
      };
    },
  },
};
