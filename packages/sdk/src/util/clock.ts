/** Milliseconds on a clock that never goes back. */
export const steadyNow = (): number => performance.now();
