import type { Session, Transaction } from "@openmates/sdk";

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

/** Returns the day's new total. Input that the provider had cached does not count, since it costs little. */
export function spendTokens(session: Session, tokens: number): Promise<number> {
  return session.services.store.write(async (transaction) => {
    const total = (await spentIn(transaction, session)) + tokens;
    await session.device.vault.put(transaction, NAME, { day: today(session), tokens: total });
    return total;
  });
}
