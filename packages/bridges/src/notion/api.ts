import { Client, isHTTPResponseError, type QueryDataSourceParameters } from "@notionhq/client";
import { fetchWith } from "@openmates/proxy";
import { type RequestOptions, Requests, ServiceFault, tokenRefused } from "../tracker/requests.ts";
import type { ServiceAccess } from "../tracker/service.ts";

const REQUESTS_PER_SECOND = 3;
/** Not the SDK's default, which moves. From 2026-12-01 the Markdown is another, and lists lack pages' properties. */
const API_VERSION = "2025-09-03";

function explain(error: unknown): ServiceFault {
  if (!isHTTPResponseError(error)) return new ServiceFault("down", "Notion cannot be reached. Check the network.");
  const { status } = error;
  const said = error.message.slice(0, 300);
  if (status === 429 || status === 529) {
    const seconds = Number.parseFloat((error.headers as Headers).get("retry-after") ?? "1");
    return new ServiceFault("busy", "Notion's rate limit has been reached.", {
      waitMs: (seconds >= 0 ? seconds : 1) * 1000,
    });
  }
  if (status === 401)
    return tokenRefused("Notion refuses the token. It must be a connection's token that is still valid.");
  if (status === 403 && error.additional_data?.block_limit)
    return new ServiceFault(
      "refused",
      "The Notion workspace has used up its free blocks, so it takes no new page or text until an owner upgrades its plan.",
    );
  if (status === 403)
    return new ServiceFault(
      "forbidden",
      `Notion does not allow it: ${said} The connection needs access to the page, and must be able to read, update and insert content, and to read and insert comments.`,
    );
  if (status === 404) return new ServiceFault("missing", `Notion does not find it. ${said}`);
  if (status >= 500 || status === 409)
    return new ServiceFault(status === 500 ? "crashed" : "down", `Notion is failing: ${said}`);
  return new ServiceFault("refused", `Notion refused: ${said}`);
}

export type Filter = Extract<NonNullable<QueryDataSourceParameters["filter"]>, { and: unknown }>["and"];

interface List<Item> {
  results: Item[];
  next_cursor: string | null;
}

export class NotionApi extends Requests {
  constructor(access: ServiceAccess, options: RequestOptions) {
    super(access, { perSecond: access.rate ?? REQUESTS_PER_SECOND, burst: 1 }, explain, options);
  }

  call<T>(request: (client: Client) => Promise<T>, repeatable = true): Promise<T> {
    const { token: auth, apiUrl: baseUrl } = this.access;
    return this.send((signal) => {
      const client = new Client({
        auth,
        baseUrl,
        notionVersion: API_VERSION,
        // Its own retries would go round the pace, and its log would print what Notion says of a page.
        retry: false,
        logger() {},
        fetch: async (url, init) => {
          const response = await fetchWith(this.env)(url, { ...(init as RequestInit), signal });
          this.noteAnswer(response.headers);
          return response;
        },
      });
      return request(client);
    }, repeatable);
  }

  async all<Item>(request: (client: Client, paging: { page_size: 100; start_cursor?: string }) => Promise<List<Item>>) {
    const items: Item[] = [];
    for (let start_cursor: string | undefined; ; ) {
      const list: List<Item> = await this.call((client) => request(client, { page_size: 100, start_cursor }));
      items.push(...list.results);
      if (!list.next_cursor) return items;
      start_cursor = list.next_cursor;
    }
  }
}
