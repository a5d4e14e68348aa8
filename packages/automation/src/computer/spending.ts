import { fail, type LocalData, type Session } from "@openmates/sdk";
import type { RunnerLimits } from "../results/computers.ts";

const NAME = "runner/tokens";

const today = (session: Session): string => new Date(session.now() * 1000).toDateString();

interface Spending {
  day: string;
  tokens: number;
}

/** The last day on which any were spent, and the one before it, to which a corrected clock may go back. */
async function daysIn(data: LocalData): Promise<Spending[]> {
  const stored = await data.get<Spending & { before?: Spending }>(NAME);
  return stored ? [{ day: stored.day, tokens: stored.tokens }, stored.before ?? []].flat() : [];
}

async function spentIn(data: LocalData, session: Session): Promise<number> {
  return (await daysIn(data)).find(({ day }) => day === today(session))?.tokens ?? 0;
}

/** Over all projects, since this computer's midnight. */
export function tokensToday(session: Session): Promise<number> {
  return session.readDevice((data) => spentIn(data, session));
}

/** Returns the day's new total. */
export function spendTokens(session: Session, tokens: number): Promise<number> {
  return session.updateDevice(async (data) => {
    const total = (await spentIn(data, session)) + tokens;
    const before = (await daysIn(data)).find(({ day }) => day !== today(session));
    await data.set(NAME, { day: today(session), tokens: total, before });
    return total;
  });
}

/** Input that the provider had cached does not count, since it costs little. */
export function billed(usage: { inputTokens: number; cachedInputTokens: number; outputTokens: number }): number {
  return Math.max(0, usage.inputTokens - usage.cachedInputTokens + usage.outputTokens);
}

export function requireTokensLeft(spent: number, limits: RunnerLimits): void {
  if (spent >= limits.tokens_per_day) fail("LIMIT_EXCEEDED", "Its computer has used today's tokens.");
}
