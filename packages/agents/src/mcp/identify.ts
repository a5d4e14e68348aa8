import { type Caller, fail, GRANTED_AIS, type GrantedAi, normalWord, UUID_PATTERN } from "@openmates/sdk";
import type { Environment } from "../system/environment.ts";

/** What a client says of itself: its name when it connects, and `_meta` with each call. */
export interface ClientClaims {
  name: string | undefined;
  meta: Record<string, unknown> | undefined;
}

export type Identify = (client: ClientClaims) => Omit<Caller, "certain">;

const CLIENT_NAMES = new Map<string | undefined, GrantedAi>([
  ["codex-mcp-client", "codex"],
  ["claude-code", "claude_code"],
]);

function declaredAgent({ OPENMATES_AGENT: typed }: Environment): GrantedAi | undefined {
  if (!typed) return undefined;
  return (
    GRANTED_AIS.find((ai) => ai === normalWord(typed)) ??
    fail(
      "USAGE",
      `OPENMATES_AGENT is "${typed}". Set it to ${GRANTED_AIS.join(" or ")}, or unset it for another client.`,
    )
  );
}

/**
 * For a server that its client started. An inherited thread variable names no agent, since any program that was
 * launched from an agent's shell has one.
 */
export function identifyFrom(env: Environment): Identify {
  const declared = declaredAgent(env);
  return ({ name, meta }) => {
    const ai = CLIENT_NAMES.get(name) ?? declared;
    if (!ai) return { ai: "other_ai" };
    const thread = String(ai === "codex" ? meta?.threadId : env.CLAUDE_CODE_SESSION_ID).toLowerCase();
    return { ai, thread: UUID_PATTERN.test(thread) ? thread : undefined };
  };
}
