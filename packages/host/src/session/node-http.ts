import { type RelayAddress, relayBase, type Signer, type Transport } from "@openmates/sdk";
import { type HttpOptions, httpTransport, type Post } from "@openmates/sdk/platform";

export async function connectHttp(address: RelayAddress, signer: Signer, options?: HttpOptions): Promise<Transport> {
  const http = relayBase(address).startsWith("https:") ? await import("node:https") : await import("node:http");
  const agent = new http.Agent({ keepAlive: true });

  const post: Post = (request) =>
    new Promise((resolve, reject) => {
      const { url, headers, body, signal } = request;
      let answered = false;
      const outgoing = http.request(url, { method: "POST", headers, agent }, (reply) => {
        answered = true;
        const { "content-type": type = "", location, "retry-after": retryAfter } = reply.headers;
        resolve({ status: reply.statusCode ?? 0, type, location, retryAfter, body: reply });
      });
      signal.addEventListener("abort", () => outgoing.destroy(signal.reason));
      outgoing.on("error", (error) => {
        // The relay may have closed an idle connection just then. Every call is safe to repeat.
        if (outgoing.reusedSocket && !answered && !signal.aborted) resolve(post(request));
        else reject(error);
      });
      outgoing.end(body);
    });

  return httpTransport(address, signer, post, { ...options, onClose: () => agent.destroy() });
}
