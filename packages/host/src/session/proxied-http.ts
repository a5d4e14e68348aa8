import { fetchWith } from "@openmates/proxy";
import type { RelayAddress, Signer, Transport } from "@openmates/sdk";
import { type HttpOptions, httpTransport, postWith } from "@openmates/sdk/platform";
import type { Env } from "../storage/state-folder.ts";

/** `fetch` says only that it failed. The reason is some causes down. */
function reasonFor(error: Error): string {
  return error.cause instanceof Error ? reasonFor(error.cause) : error.message;
}

export function connectThrough(
  proxy: URL,
  env: Env,
  address: RelayAddress,
  signer: Signer,
  options: HttpOptions,
): Transport {
  const post = postWith((url, init) =>
    fetchWith(env)(url, init).catch((error) => {
      throw new Error(`${reasonFor(error)} (the proxy is ${proxy.host})`);
    }),
  );
  return httpTransport(address, signer, post, options);
}
