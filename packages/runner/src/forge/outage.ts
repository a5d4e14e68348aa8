/** gh, glab and git exit alike whatever went wrong, so only their words tell an outage from a refusal. */
const SIGNS = [
  /\b(HTTP|returned error:) (5\d\d|429|408)\b/,
  /rate limit/i,
  /Something went wrong while executing your query/,
  /did not (answer|end within)|timed out|(i\/o|handshake) timeout|deadline exceeded/i,
  /error connecting to|dial (tcp|unix)|could not resolve host|failed to connect to/i,
  /connection (reset|refused|closed by)|broken pipe|: (unexpected )?EOF$/im,
];

/** Whether a forge or a remote failed in a way that passes by itself: a server error, a rate limit or no answer. */
export const isOutage = (error: unknown): boolean => SIGNS.some((sign) => sign.test((error as Error).message));
