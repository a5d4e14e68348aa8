import { LinearClient, LinearError, LinearErrorType } from "@linear/sdk";
import { proxyOptions } from "@openmates/proxy";
import { type RequestOptions, Requests, ServiceFault, timeOf, tokenRefused } from "../tracker/requests.ts";
import type { ServiceAccess } from "../tracker/service.ts";
import { type Page, QUERIES } from "./queries.ts";

const API_URL = "https://api.linear.app/graphql";

/** At most 2,300 requests in any hour, which leaves the key's other users some of Linear's allowance. */
const PACE = { perSecond: 0.5, burst: 500 };

/** Linear says when to come back by `Retry-After`, or by the time at which a spent allowance is renewed. */
function waitOf(headers: Headers | undefined): number | undefined {
  const seconds = Number.parseFloat(headers?.get("retry-after") ?? "");
  if (seconds >= 0) return seconds * 1000;
  const resets = ["requests", "endpoint-requests", "complexity"].flatMap((limit) =>
    headers?.get(`x-ratelimit-${limit}-remaining`) === "0" ? Number(headers.get(`x-ratelimit-${limit}-reset`)) : [],
  );
  const wait = Math.max(...resets) - timeOf(headers);
  return Number.isFinite(wait) ? Math.max(0, wait) : 60_000;
}

function explain(error: unknown): ServiceFault {
  if (!(error instanceof LinearError)) return new ServiceFault("down", "Linear cannot be reached. Check the network.");
  const { status = 0, type, raw } = error;
  const [first] = (raw?.response?.errors ?? []) as { path?: unknown[]; extensions?: { code?: string } }[];
  const said = (error.errors?.[0]?.message ?? `HTTP ${status}`).slice(0, 300);
  // A rate limit comes with the status 400.
  if (type === LinearErrorType.Ratelimited || first?.extensions?.code === "RATELIMITED")
    return new ServiceFault("busy", "Linear's rate limit has been reached.", {
      waitMs: waitOf(raw?.response?.headers),
    });
  if (status === 401 || (first && type === LinearErrorType.AuthenticationError))
    return tokenRefused("Linear refuses the token. It must be a personal API key that is still valid.");
  // These come from what stands before the API, which turns away a body that it finds too large or suspect.
  if (!first && [400, 403, 413].includes(status)) return new ServiceFault("refused", `Linear refused: ${said}`);
  if (first && type === LinearErrorType.InternalError) return new ServiceFault("crashed", `Linear is failing: ${said}`);
  if (status >= 500 || type === LinearErrorType.LockTimeout || !first)
    return new ServiceFault("down", `Linear is failing: ${said}`);
  if (first.path?.[0] === "team")
    return new ServiceFault("denied", `The token no longer reaches the Linear team: ${said}`);
  return new ServiceFault("refused", `Linear refused: ${said}`);
}

export class LinearApi extends Requests {
  constructor(access: ServiceAccess, options: RequestOptions) {
    super(access, access.rate ? { perSecond: access.rate, burst: 1 } : PACE, explain, options);
  }

  call<Data>(name: keyof typeof QUERIES, variables: Record<string, unknown>, repeatable = true): Promise<Data> {
    const { token, apiUrl = API_URL } = this.access;
    const login = token.startsWith("lin_oauth_") ? { accessToken: token } : { apiKey: token };
    return this.send(async (signal) => {
      const { client } = new LinearClient({ ...(await proxyOptions(this.env, apiUrl)), ...login, apiUrl, signal });
      const { data, headers } = await client.rawRequest<Data, Record<string, unknown>>(QUERIES[name], variables);
      this.noteAnswer(headers);
      return data as Data;
    }, repeatable);
  }

  async all<Node>(name: keyof typeof QUERIES, variables: object = {}, onPage?: () => void): Promise<Node[]> {
    const nodes: Node[] = [];
    for (let after: string | null = null; ; ) {
      const { page }: { page: Page<Node> } = await this.call(name, { ...variables, after });
      onPage?.();
      nodes.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return nodes;
      after = page.pageInfo.endCursor;
    }
  }
}
