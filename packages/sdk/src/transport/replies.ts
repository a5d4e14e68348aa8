import { decodeFailure, OpenMatesError } from "@openmates/protocol";
import type { WholeReply } from "./exchange.ts";
import { LinkError } from "./link-error.ts";

function foreignFailure(url: URL, { status, location }: WholeReply): OpenMatesError {
  const proxy = `A proxy in front of the relay at ${url.origin}`;
  const cannot = `Cannot reach the relay at ${url.origin}:`;
  if (status === 413) return new LinkError("too-large", `${proxy} refuses a request this large (HTTP 413).`);
  if (status === 429) return new OpenMatesError("RATE_LIMITED", `${proxy} allows no more requests now (HTTP 429).`);
  if (status === 401 || status === 407) {
    const remedy = "It must let requests through with their own Authorization header.";
    return new LinkError("page", `${proxy} asks for a login (HTTP ${status}). ${remedy}`);
  }
  if (status === 400 || status === 403) {
    const remedy = "Its rules may shut out this network. Ask whoever runs it.";
    return new LinkError("refused", `${proxy} refuses this request (HTTP ${status}). ${remedy}`);
  }
  // A browser gives a redirect the status 0, and hides where it leads.
  if (status === 0 || (status >= 300 && status < 400)) {
    const target = location && URL.canParse(location, url) ? ` to ${new URL(location, url).origin}` : "";
    const remedy = "Sign in to the network if it asks for that, or else use the relay's new address.";
    return new LinkError("page", `${cannot} the address redirects${target}, and no redirect is followed. ${remedy}`);
  }
  const page = `the answer was another server's page, with HTTP status ${status}.`;
  const cause =
    status === 504 || status === 408
      ? "A proxy gave up waiting."
      : status >= 500
        ? "It may be down behind its proxy."
        : status === 200
          ? "The network may want you to sign in, or this is no relay's address."
          : "Check that this is a relay's address.";
  return new LinkError("page", `${cannot} ${page} ${cause}`);
}

/** What a reply that is no success means, whether it is the relay's own or a proxy's. */
export function failureIn(url: URL, reply: WholeReply): OpenMatesError {
  try {
    const { code, message, next } = decodeFailure(reply.bytes);
    if (reply.status < 500) return new OpenMatesError(code, message, { next });
    return new OpenMatesError("RELAY_UNREACHABLE", `Cannot reach the relay at ${url.origin}: ${message}`);
  } catch {
    return foreignFailure(url, reply);
  }
}
