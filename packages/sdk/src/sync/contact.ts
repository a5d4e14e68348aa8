import type { Access } from "../replica/access.ts";
import type { ProjectView } from "../replica/view.ts";

/** The time of the last contact is this coarse, so that most reads write nothing. */
const CONTACT_SECONDS = 60;

/** When the relay last answered, or 0. */
export async function lastContact({ log }: ProjectView): Promise<number> {
  return Number((await log.transaction.get(`${log.prefix}contact`)) ?? 0);
}

export async function noteContact(access: Access, last: number, now: number): Promise<void> {
  if (Math.abs(now - last) < CONTACT_SECONDS) return;
  await access.write(({ log }) => log.transaction.write([[`${log.prefix}contact`, String(now)]]));
}
