/** Google's (Chromium gives both), Mozilla's, Apple's and Microsoft's. */
const HOSTS = [
  /^fcm\.googleapis\.com$/,
  /^jmt\d+\.google\.com$/,
  /^updates\.push\.services\.mozilla\.com$/,
  /^[a-z0-9-]+\.push\.apple\.com$/,
  /^[a-z0-9-]+\.notify\.windows\.com$/,
];
const PATIENCE_MS = 10_000;

/** Any member chooses an endpoint, so without this they could have the relay post into its own network. */
export function isPushService(endpoint: string): boolean {
  if (!URL.canParse(endpoint)) return false;
  const { protocol, username, password, port, hostname } = new URL(endpoint);
  return protocol === "https:" && !username && !password && !port && HOSTS.some((host) => host.test(hostname));
}

/** Posts a request with no body, and gives the status of the reply. */
export type SendPush = (endpoint: string, headers: Record<string, string>) => Promise<number>;

/** @param post - `fetch`, or one that goes through a proxy. */
export function pushSender(post: (url: string, options: RequestInit) => Promise<Response> = fetch): SendPush {
  return async (endpoint, headers) => {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const reply = await post(endpoint, { method: "POST", headers, redirect: "manual", signal });
    await reply.body?.cancel();
    return reply.status;
  };
}
