import {
  AI_NAMES,
  type AiIdentity,
  fail,
  GRANTED_AIS,
  type GrantedAi,
  needsGrant,
  RUNNABLE_AIS,
  type RunnableAi,
  suggest,
  UUID_PATTERN,
} from "@openmates/protocol";
import { normalWord } from "../input/fields.ts";
import type { Card } from "../model/content.ts";
import { parseAi } from "../people/roster.ts";
import type { Session } from "../project/session.ts";

export type ThreadLink = NonNullable<Card["link"]>;

/** The agent's name as a command line takes it. */
export const agentFlag = (ai: string): string => ai.replace("_", "-");

export function providerName(provider: string): string {
  return Object.hasOwn(AI_NAMES, provider) ? AI_NAMES[provider as AiIdentity] : "an unknown agent";
}

const namedAi = (typed: string) => (normalWord(typed) === "claude" ? "claude_code" : parseAi(typed));

/** An agent for an unattended run. */
export function parseRunnable(typed: string): RunnableAi {
  return (
    RUNNABLE_AIS.find((ai) => ai === namedAi(typed)) ??
    fail("USAGE", `"${typed}" is not an agent. Use one of: ${RUNNABLE_AIS.map(agentFlag).join(", ")}.`)
  );
}

/** An agent whose threads can be linked and opened. */
export function parseAgent(typed: string): GrantedAi {
  const ai = namedAi(typed);
  if (needsGrant(ai)) return ai;
  if (normalWord(typed) === "opencode")
    fail("FORBIDDEN", "OpenCode's old links stay readable, but no new one is made.");
  return fail("USAGE", `"${typed}" is not an agent. Use ${GRANTED_AIS.map(agentFlag).join(" or ")}.`);
}

/** Asks the agent on this computer for the thread. Nothing else makes a link that can be resumed. */
export async function verifyLink({ services }: Session, ai: GrantedAi, thread: string): Promise<ThreadLink> {
  const wanted = thread.trim().toLowerCase();
  if (!UUID_PATTERN.test(wanted)) {
    fail("USAGE", `A thread id is a UUID, and ${JSON.stringify(thread.slice(0, 60))} is not.`);
  }
  const verify = services.verifyThread ?? fail("AGENT_UNAVAILABLE", "Threads cannot be verified here. Use the CLI.");
  const { id, title } = await verify(ai, wanted);
  return { provider: ai, id, title };
}

/** Takes `codex:UUID` or `claude-code:UUID`. Null for `none`. */
export async function verifyExternalChat(session: Session, typed: string | null): Promise<ThreadLink | null> {
  if (typed === null || normalWord(typed) === "none") return null;
  const [, agent = "", thread = ""] =
    /^([^:]+):(.*)$/s.exec(typed) ?? fail("USAGE", "An external chat is codex:THREAD-UUID or claude-code:THREAD-UUID.");
  return verifyLink(session, parseAgent(agent), thread);
}

/** A legacy link cannot be made again, so only `disconnect` takes it away. */
export function requireReplaceable(link: ThreadLink | undefined, taskName: string): void {
  if (link?.provider !== "opencode") return;
  const advice = suggest("To drop it first", "tasks.disconnect", { id: taskName });
  fail("INVALID_STATE", `${taskName} is linked to an OpenCode thread, and that link is never rewritten.`, advice);
}
