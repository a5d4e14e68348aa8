/** `JSON.parse` takes any depth, but `JSON.stringify` overflows the stack, which would stop every reader's sync. */
export const DEEPEST_NESTING = 64;

export function nestsTooDeep(value: unknown, room = DEEPEST_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => nestsTooDeep(inner, room - 1));
}
