import type { AgentEvent } from "@openmates/agents/drivers";
import { fail, type Session, type Transaction } from "@openmates/sdk";
import type { RunnerLimits } from "../types.ts";

const NAME = "runner/tokens";

const today = (session: Session): string => new Date(session.now() * 1000).toDateString();

async function spentIn(transaction: Transaction, session: Session): Promise<number> {
  const stored = await session.device.vault.get<{ day: string; tokens: number }>(transaction, NAME);
  return stored?.day === today(session) ? stored.tokens : 0;
}

/** Over all projects, since this computer's midnight. */
export function tokensToday(session: Session): Promise<number> {
  return session.services.store.read((transaction) => spentIn(transaction, session));
}

/** Returns the day's new total.  */
export function spendTokens(session: Session, tokens: number): Promise<number> {
  return session.services.store.write(async (transaction) => {
    const total = (await spentIn(transaction, session)) + tokens;
    await session.device.vault.put(transaction, NAME, { day: today(session), tokens: total });
    return total;
  });
}

/** Input that the provider had cached does not count, since it costs little. */
export const billed = ({
  inputTokens,
  cachedInputTokens,
  outputTokens,
}: Extract<AgentEvent, { type: "usage" }>): number => Math.max(0, inputTokens - cachedInputTokens + outputTokens);

export function requireTokensLeft(spent: number, limits: RunnerLimits): void {
  if (spent >= limits.tokens_per_day) fail("LIMIT_EXCEEDED", "Its computer has used today's tokens.");
}
