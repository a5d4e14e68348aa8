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

export function age(then: number, now: number): string {
  if (then === 0) return "as this device last saw it";
  const minutes = Math.max(1, Math.round((now - then) / 60));
  const [count, unit] =
    minutes < 120
      ? [minutes, "minute"]
      : minutes < 2880
        ? [Math.round(minutes / 60), "hour"]
        : [Math.round(minutes / 1440), "day"];
  return `as of about ${count} ${unit}${count === 1 ? "" : "s"} ago`;
}
