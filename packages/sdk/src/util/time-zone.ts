import { fail } from "@openmates/protocol";

/** The zone's proper name. With none typed, this computer's. */
export function parseZone(typed: string | undefined): string {
  const zone = typed?.trim().replaceAll(" ", "_") ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  // Intl reads EST as Panama's time and BST as Dhaka's, which nobody who types them means.
  if (zone.includes("/") || /^(utc|gmt)$/i.test(zone) || typed === undefined) {
    try {
      const known = new Intl.DateTimeFormat("en-US", { timeZone: zone }).resolvedOptions().timeZone;
      return known.toLowerCase() === zone.toLowerCase() ? known : zone;
    } catch {}
  }
  return fail(
    "USAGE",
    `"${typed?.trim() ?? zone}" is not a time zone. Use a name such as Europe/Berlin, America/New_York or UTC.`,
  );
}
