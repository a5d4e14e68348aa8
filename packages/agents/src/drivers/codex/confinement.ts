import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { entriesOf, holds, isInside, realPaths, without } from "../../sandbox/paths.ts";
import { portVariables } from "../../sandbox/ports.ts";
import type { Tunnel } from "../../sandbox/tunnel.ts";
import { shownByEveryName, type Visibility, viewOf, visibleDenied } from "../../sandbox/view.ts";
import { codexHome, type Environment, homeOf, secretNames } from "../../system/environment.ts";
import { printedBy } from "../../system/process-tree.ts";
import type { Program } from "../program.ts";
import { mcpServersOf, type PreparedRun } from "../turns.ts";
import { AppServer } from "./app-server.ts";
import { openedBy } from "./ports.ts";

const PROFILE = "openmates-run";
const SERVER_SETTINGS = { env_vars: [], enabled: true, required: true, default_tools_approval_mode: "approve" };
/** Beyond this, the home folder's neighbours are other people's homes, and too many to mount. */
const MOST_NEIGHBOURS = 200;

const UserConfig = z.object({
  config: z.object({
    mcp_servers: z.nullish(z.record(z.string(), z.unknown())),
    model_providers: z.nullish(z.record(z.string(), z.object({ env_key: z.nullish(z.string()) }))),
    shell_environment_policy: z.nullish(z.object({ exclude: z.nullish(z.array(z.string())) })),
  }),
});

/** Codex looks for trust under the folder, its checkout and the main repository. */
async function projectRoots(folder: string, env: Environment): Promise<string[]> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
  const [checkout, gitFolder] = (await printedBy("git", args, { cwd: folder, env })).split("\n");
  return checkout && gitFolder ? [folder, checkout, dirname(gitFolder)] : [folder];
}

/**
 * Codex cannot show a path inside one that it denies, so the profile names all that can be read: what lies beside the
 * home folder, and what is shown of it.
 */
function filesystem(
  options: PreparedRun,
  view: Visibility,
  env: Environment,
  scratch: string,
): Record<string, unknown> {
  const { folder, readOnly, frozenPaths = [] } = options;
  const shared = realPaths(["/tmp", env.TMPDIR ?? "/tmp"]);
  const temporary = shared.filter(
    (path) => !holds(path, [...view.hidden, ...realPaths(frozenPaths)]) && !isInside(path, ...view.hidden),
  );
  const neighbours = (parent: string): string[] => {
    const entries = shared.includes(parent) ? [] : entriesOf(parent);
    return entries.length > MOST_NEIGHBOURS ? [] : entries.filter((path) => path !== "/proc" && path !== "/dev");
  };
  const writable = readOnly ? [] : [...temporary, scratch];
  const beside = without("/", view.hidden, neighbours).filter((path) => !isInside(path, ...writable));
  const isConcealed = (path: string): boolean => !isInside(path, folder, ...writable, ...beside);
  const readable = [
    ...beside.flatMap((path) =>
      realPaths([path]).includes(path) ? path : without(path, [...view.hidden, ...view.denied]),
    ),
    ...shownByEveryName(view, isConcealed),
  ];
  const each = (paths: string[], access: string) => Object.fromEntries(paths.map((path) => [path, access]));
  return {
    ":minimal": "read",
    ...each(readable, "read"),
    ...each(writable, "write"),
    ":workspace_roots": { ".": readOnly ? "read" : "write" },
    ...each(visibleDenied(view), "deny"),
  };
}

/** Keeps Codex from starting anything of the repository's or the user's when it loads a thread. */
async function quietConfig(server: AppServer, folder: string) {
  const [{ config: user }, roots] = await Promise.all([
    server.read("config/read", {}, UserConfig),
    projectRoots(folder, server.program.env),
  ]);
  const config = {
    // Otherwise Codex saves the repository as trusted and starts its hooks and MCP servers.
    projects: Object.fromEntries(roots.map((root) => [root, { trust_level: "untrusted" }])),
    // The user's own servers run outside the sandbox, and ours among them holds the user's keys.
    mcp_servers: Object.fromEntries(Object.keys(user.mcp_servers ?? {}).map((name) => [name, { enabled: false }])),
    // With a goal it starts turns by itself. A snapshot of the shell would bring back the secrets that a profile exports.
    features: { goals: false, shell_snapshot: false },
  };
  return { user, config };
}

/**
 * The thread parameters of an unattended run. They hold for this process only, and Codex saves none to its config.
 * @param scratch - The temporary folder of its commands.
 */
export async function confinedThread(
  server: AppServer,
  options: PreparedRun,
  scratch: string,
  tunnel: Tunnel | undefined,
): Promise<object> {
  const { env } = server.program;
  const { folder, mcpServer } = options;
  const { user, config } = await quietConfig(server, folder);
  // It starts its own program again inside the sandbox.
  const own = ["packages", "skills", "plugins/cache"].map((name) => join(codexHome(env), name));
  const programs = tunnel ? [process.execPath] : [];
  const view = viewOf(env, { ...options, needed: [...own, join(homeOf(env), ".agents/skills")], programs });
  const opened = tunnel && openedBy(tunnel);
  const ours = mcpServersOf(options, { ...SERVER_SETTINGS, env: mcpServer?.env ?? {} });
  const providerKeys = Object.values(user.model_providers ?? {}).flatMap((provider) => provider.env_key ?? []);
  const excluded = [...(user.shell_environment_policy?.exclude ?? []), ...secretNames(env), ...providerKeys];

  return {
    cwd: folder,
    model: options.model,
    approvalPolicy: "on-request",
    approvalsReviewer: "user",
    permissions: PROFILE,
    config: {
      ...config,
      features: { ...config.features, ...opened?.features },
      model_reasoning_effort: options.effort,
      permissions: {
        [PROFILE]: {
          filesystem: { ...filesystem(options, view, env, scratch), ...opened?.filesystem },
          network: opened?.network,
        },
      },
      mcp_servers: { ...config.mcp_servers, ...ours },
      // A login shell would bring back the secrets that the user's profile exports.
      allow_login_shell: false,
      shell_environment_policy: {
        exclude: [...new Set(excluded)],
        set: { ...view.variables, ...portVariables(options.ports), ...opened?.variables, TMPDIR: scratch },
      },
    },
  };
}

/** A thread is saved with its profile's name, and will not resume by hand under one that the user's config lacks. */
export async function dropProfile(
  program: Program,
  threadId: string,
  { folder, readOnly }: Pick<PreparedRun, "folder" | "readOnly">,
): Promise<void> {
  const server = await AppServer.connect(program);
  try {
    const params = { threadId, excludeTurns: true, config: (await quietConfig(server, folder)).config };
    await server.call("thread/resume", params).catch(async (error: Error) => {
      // Whoever resumes it next hears of any other trouble.
      if (!error.message.includes(PROFILE)) return;
      await server.call("thread/resume", { ...params, permissions: readOnly ? ":read-only" : ":workspace" });
    });
  } finally {
    await server.channel.close();
  }
}
