import type { Signer } from "@openmates/crypto";
import type { Transport } from "@openmates/protocol";
import type { RelayAddress } from "./address.ts";
import type { Post } from "./exchange.ts";
import { type HttpOptions, httpTransport } from "./http.ts";

async function* chunksOf({ body }: Response): AsyncGenerator<Uint8Array> {
  const reader = body?.getReader();
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) yield chunk.value;
}

/** Posts with `send`, which is `fetch` or something like it. */
export function postWith(send: (url: URL, options: RequestInit) => Promise<Response>): Post {
  return async ({ url, headers, body, signal }) => {
    const response = await send(url, { method: "POST", headers, body: body as BodyInit, signal, redirect: "manual" });
    return {
      status: response.status,
      type: response.headers.get("content-type") ?? "",
      location: response.headers.get("location"),
      retryAfter: response.headers.get("retry-after"),
      body: chunksOf(response),
    };
  };
}

/** For browsers. In Node, loading `fetch` costs more than a whole command, so the host has its own. */
export async function connectHttp(address: RelayAddress, signer: Signer, options?: HttpOptions): Promise<Transport> {
  return httpTransport(address, signer, postWith(fetch), options);
}
