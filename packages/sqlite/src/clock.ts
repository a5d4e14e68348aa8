/** A monotonic clock for measuring waits. `performance` would load a module at every start. */
export const elapsedMs = (): number => process.uptime() * 1000;
