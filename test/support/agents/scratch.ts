import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { need } from "../needs.ts";
import { TOOLS_PATH } from "../programs.ts";
import { scratchFolder } from "../scratch.ts";
import { agentFolders } from "./installed.ts";
import { startModelServer } from "./model-server.ts";

export const API_KEY = "scripted-model-key-0123456789abcdef";

export function writeFile(path: string, content: string | Uint8Array, mode?: number) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

const codexConfig = (url: string, folder: string) => `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"

[projects.${JSON.stringify(folder)}]
trust_level = "trusted"
`;

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  model: { name: "scripted", skipNextSpeakerCheck: true },
  tools: { useRipgrep: false },
};

/**
 * For the running test: a scripted model, a home in which both agents use it, a git repository that both trust, and an
 * environment that inherits nothing. Programs put in `bin` come first on its PATH.
 */
export async function scratchAgents() {
  need("git");
  const root = scratchFolder();
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const [home, folder, bin, temporary] = ["home", "repository", "bin", "tmp"].map((name) => join(root, name));
  for (const path of [home, folder, bin, temporary]) mkdirSync(path);
  symlinkSync(process.execPath, join(bin, "node"));

  const env: Record<string, string> = {
    HOME: home,
    PATH: [bin, ...agentFolders(), TOOLS_PATH].join(":"),
    TMPDIR: temporary,
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    CODEX_HOME: join(home, ".codex"),
    SCRIPTED_API_KEY: API_KEY,
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: API_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // A verification report would take a step of the script, and outlive the test.
    OPENMATES_NO_BACKGROUND: "1",
    CLAUDE_CODE_MAX_RETRIES: "1",
    GOOGLE_GEMINI_BASE_URL: model.url,
    GEMINI_API_KEY: API_KEY,
    // Whatever else an agent tries to reach ends at the model server, which refuses it.
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1,localhost",
  };
  writeFile(join(env.CODEX_HOME, "config.toml"), codexConfig(model.url, folder));
  writeFile(join(home, ".gemini", "settings.json"), JSON.stringify(GEMINI_SETTINGS));
  const claudeState = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
    projects: { [folder]: { hasTrustDialogAccepted: true } },
  };
  writeFile(join(env.CLAUDE_CONFIG_DIR, ".claude.json"), JSON.stringify(claudeState, null, 2));
  writeFile(
    join(home, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
  );
  const git = (...args: string[]) => execFileSync("git", args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  git("init");
  git("commit", "--allow-empty", "-m", "Start");
  return { root, home, folder, bin, env, model, git };
}

/** Serves Codex's control socket until the running test ends, as the daemon of its terminal interface does. */
export async function startCodexDaemon(env: Record<string, string>) {
  const daemon = spawn("codex", ["app-server", "--listen", "unix://"], { env, stdio: "ignore", detached: true });
  const exited = once(daemon, "exit");
  const stop = async (signal = "SIGTERM") => {
    if (daemon.exitCode === null && daemon.signalCode === null) process.kill(-daemon.pid, signal);
    await exited;
  };
  onTestFinished(() => stop());
  const socket = join(env.CODEX_HOME, "app-server-control", "app-server-control.sock");
  await vi.waitUntil(() => existsSync(socket), { timeout: 20_000 });
  return { stop };
}
