/** Takes `17:30`, `17.30`, `17` or `5pm`. `24:00` is midnight. */
export function parseTimeOfDay(typed: string): { hour: number; minute: number } | undefined {
  const [, hours, minutes = "0", half] = /^(\d{1,2})(?:[:.]([0-5]\d))?\s*(?:([ap])m)?$/i.exec(typed.trim()) ?? [];
  const [hour, minute] = [Number(hours), Number(minutes)];
  if (!(half ? hour >= 1 && hour <= 12 : hour * 60 + minute <= 24 * 60)) return undefined;
  return { hour: half ? (hour % 12) + (/p/i.test(half) ? 12 : 0) : hour % 24, minute };
}
