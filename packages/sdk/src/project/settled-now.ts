import { noteClock, readClock } from "../store/clock-record.ts";
import type { Session } from "./session.ts";

/**
 * The time by which to do what cannot be undone, in Unix seconds. After the clock has leapt days ahead, this goes on
 * from where it was for a day. It may write, so call it outside a transaction.
 */
export async function settledNow(session: Session): Promise<number> {
  const now = session.now();
  const { settled, isNews } = await session.readDevice((data) => readClock(data, now));
  if (isNews) await session.updateDevice((data) => noteClock(data, now));
  return settled;
}
