import type { IncomingMessage } from "node:http";
import { isSame, newSecret } from "./secret.ts";
import type { Ticket } from "./ticket.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' blob:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

export const SAFETY_HEADERS = new Map([
  ["Content-Security-Policy", POLICY.join("; ")],
  ["Cross-Origin-Opener-Policy", "same-origin"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["Referrer-Policy", "no-referrer"],
  ["X-Content-Type-Options", "nosniff"],
  ["Cache-Control", "no-store"],
]);

/** Keeps out other sites and other users of this computer. */
export class Guard {
  /** It is never put in a cookie, which browsers would also send to every other port of this host. */
  readonly secret = newSecret();
  ticket: Ticket | undefined;

  /** Refuses a DNS name that someone has pointed at loopback. */
  isOwnHost({ headers, socket }: IncomingMessage): boolean {
    const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
    return hosts.some((host) => host === headers.host);
  }

  admits(request: IncomingMessage, secret = ""): boolean {
    const { origin, host } = request.headers;
    if (!this.isOwnHost(request) || origin !== `http://${host}`) return false;
    return isSame(secret, this.secret) || this.ticket?.admits(secret) === true;
  }
}
