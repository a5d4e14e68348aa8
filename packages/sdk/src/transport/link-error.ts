import { type ErrorCode, OpenMatesError } from "@openmates/protocol";

/**
 * - `slow`: a brief wait ran out, which says nothing against the relay.
 * - `silent`: a full wait ran out.
 * - `cut`: the connection failed. A browser sees no more than this of a proxy's own pages.
 * - `refused`: a proxy turned the request away.
 * - `too-large`: a proxy turned it away for its size.
 * - `page`: another server answered in some other way.
 */
export type LinkFault = "slow" | "silent" | "cut" | "refused" | "too-large" | "page";

/** A request failed on its way, and the relay itself said nothing. */
export class LinkError extends OpenMatesError {
  readonly fault: LinkFault;

  constructor(fault: LinkFault, message: string, options?: ErrorOptions) {
    const code: ErrorCode = fault === "too-large" ? "LIMIT_EXCEEDED" : "RELAY_UNREACHABLE";
    super(code, message, options);
    this.fault = fault;
  }
}

export function isLinkError(error: unknown, ...faults: LinkFault[]): error is LinkError {
  return error instanceof LinkError && faults.includes(error.fault);
}

export function tooSlow(origin: string, message?: string): LinkError {
  return new LinkError("slow", message ?? `The relay at ${origin} did not answer in time, and may only be slow.`);
}

/** No request is split into smaller fragments than this, whatever a proxy refuses. */
export const LEAST_FRAGMENT_BYTES = 4000;
