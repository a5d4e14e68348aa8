import type { Caller } from "@openmates/sdk";
import type { Env } from "./state-folder.ts";

/** Codex and Claude Code each name their thread in the environment of the commands that they run. */
export function findCaller(env: Env): Caller | undefined {
  const codex = env.CODEX_THREAD_ID?.trim().toLowerCase();
  if (codex) return { ai: "codex", thread: codex };
  const claudeCode = env.CLAUDE_CODE_SESSION_ID?.trim().toLowerCase();
  return claudeCode ? { ai: "claude_code", thread: claudeCode } : undefined;
}
