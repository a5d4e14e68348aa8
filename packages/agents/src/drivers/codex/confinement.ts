import { execFile } from "node:child_process";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { isInside, realPaths } from "../../sandbox/paths.ts";
import type { Environment, RunOptions } from "../driver.ts";
import { secretNames } from "../environment.ts";
import type { PreparedRun } from "../turns.ts";
import type { AppServer } from "./app-server.ts";

const PROFILE = "openmates-run";

const UserConfig = z.object({
  config: z.object({
    mcp_servers: z.nullish(z.record(z.string(), z.unknown())),
    model_providers: z.nullish(z.record(z.string(), z.object({ env_key: z.nullish(z.string()) }))),
    shell_environment_policy: z.nullish(z.object({ exclude: z.nullish(z.array(z.string())) })),
  }),
});

/** Codex looks for trust under the folder, its checkout and the main repository. */
function projectRoots(folder: string, env: Environment): Promise<string[]> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
  return new Promise((resolve) => {
    execFile("git", args, { cwd: folder, env }, (_error, stdout) => {
      const [checkout, gitFolder] = stdout.split("\n");
      resolve(checkout && gitFolder ? [folder, checkout, dirname(gitFolder)] : [folder]);
    });
  });
}

/** The thread parameters of an unattended run. They hold for this process only, and Codex saves none to its config. */
export async function confinedThread(server: AppServer, options: PreparedRun): Promise<object> {
  const { env } = server.program;
  const { folder, mcpServer, deniedPaths } = options;
  const [{ config }, roots] = await Promise.all([
    server.read("config/read", {}, UserConfig),
    projectRoots(folder, env),
  ]);

  // The user's own servers run outside the sandbox, and ours among them holds the user's keys.
  const servers: Record<string, object> = {};
  for (const name of Object.keys(config.mcp_servers ?? {})) servers[name] = { enabled: false };
  if (mcpServer) {
    const { name, command, args, env: serverEnv = {} } = mcpServer;
    servers[name] = {
      command,
      args,
      env: serverEnv,
      env_vars: [],
      enabled: true,
      required: true,
      default_tools_approval_mode: "approve",
    };
  }
  const providerKeys = Object.values(config.model_providers ?? {}).flatMap((provider) => provider.env_key ?? []);
  const excluded = [...(config.shell_environment_policy?.exclude ?? []), ...secretNames(env), ...providerKeys];

  return {
    cwd: folder,
    model: options.model,
    approvalPolicy: "on-request",
    approvalsReviewer: "user",
    permissions: PROFILE,
    config: {
      model_reasoning_effort: options.effort,
      permissions: {
        [PROFILE]: {
          extends: options.readOnly ? ":read-only" : ":workspace",
          filesystem: Object.fromEntries(deniedPaths.map((path) => [path, "deny"])),
        },
      },
      // Otherwise Codex saves the repository as trusted and starts its hooks and MCP servers.
      projects: Object.fromEntries(roots.map((root) => [root, { trust_level: "untrusted" }])),
      mcp_servers: servers,
      // A login shell, or a snapshot of one, would bring back the secrets that the user's profile exports.
      allow_login_shell: false,
      features: { shell_snapshot: false },
      shell_environment_policy: { exclude: [...new Set(excluded)] },
    },
  };
}

/**
 * Only a named profile can deny paths, but a thread saved under a name that the user's config lacks will not resume by
 * hand. Giving each turn the plain policy drops the name, and Codex keeps the denials.
 */
export function sandboxPolicy({ readOnly, frozenPaths = [] }: RunOptions, env: Environment): object {
  if (readOnly) return { type: "readOnly", networkAccess: false };
  // Outside the workspace only the temporary folders can be written, and this policy cannot exempt a part of one.
  const holdsFrozen = (folder: string | undefined): boolean =>
    !!folder && frozenPaths.some((path) => isInside(path, ...realPaths([folder])));
  return {
    type: "workspaceWrite",
    networkAccess: false,
    excludeSlashTmp: holdsFrozen("/tmp"),
    excludeTmpdirEnvVar: holdsFrozen(env.TMPDIR),
  };
}
