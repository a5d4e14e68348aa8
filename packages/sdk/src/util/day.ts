/** The day of a time in this computer's time zone, as `YYYY-MM-DD`. */
export function localDay(seconds: number): string {
  const offset = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return new Date((seconds - offset) * 1000).toISOString().slice(0, 10);
}
