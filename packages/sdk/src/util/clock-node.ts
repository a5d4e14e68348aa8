/** As in `clock.ts`. Touching `performance` would load a dozen of Node's modules. */
export const steadyNow = (): number => process.uptime() * 1000;
