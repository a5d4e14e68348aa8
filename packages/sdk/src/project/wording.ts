import { lastContact } from "../sync/contact.ts";
import { untold } from "../sync/notices.ts";
import type { Project } from "./project.ts";
import type { Setback } from "./syncing.ts";

/** Gives each waiting notice to one caller who listens. */
export async function tell({ session, local }: Project): Promise<void> {
  if (!session.services.onNotice || (await local.read((replica) => untold.isEmpty(replica)))) return;
  for (const { kind, message, next } of await local.write((replica) => untold.take(replica)))
    session.notify(kind, message, { next });
}

function age(then: number, now: number): string {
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

export function explain({ error: { code, message }, online }: Setback): string {
  if (online) return `The relay refuses this device's queued writes: ${message}`;
  return code === "RELAY_UNREACHABLE" ? message : `The relay turned this device away: ${message}`;
}

/** Tells the user that what follows is not the newest state, and why. */
export async function warnOfSetback({ session, local }: Project, setback: Setback): Promise<void> {
  const { next } = setback.error;
  if (setback.online) return session.notify("warning", explain(setback), { next });
  const since = age(await local.read(lastContact), session.now());
  session.notify("offline", `${explain(setback)} This is the project ${since}.`, { next });
}
