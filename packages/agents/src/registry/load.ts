import { AI_NAMES, type AiIdentity, type Context, fail, type GrantedAi } from "@openmates/sdk";
import type { Driver, DriverOptions } from "../drivers/driver.ts";
import { computerOf } from "../system/environment.ts";

export async function loadDriver(identity: AiIdentity, options: DriverOptions): Promise<Driver> {
  if (identity === "codex") return (await import("../drivers/codex/driver.ts")).codexDriver(options);
  if (identity === "claude_code") return (await import("../drivers/claude-code/driver.ts")).claudeCodeDriver(options);
  return fail("INVALID_INPUT", `${AI_NAMES[identity]} threads cannot be opened. Use Codex or Claude Code.`);
}

export function driverOf({ session }: Context, ai: GrantedAi): Promise<Driver> {
  return loadDriver(ai, { env: computerOf(session).env });
}
