import { hasCode, type OpenMatesError, type Transport } from "@openmates/protocol";
import { steadyNow } from "#clock";
import { isLinkError } from "./link-error.ts";

/** A relay that fails faster than this costs nothing to ask again. */
const SLOW_MS = 1000;
const REMEMBERED_MS = 5000;

/** The relays that hung a moment ago, so that the steps of one command do not each wait for them. */
export class Outages {
  readonly #recent = new Map<Transport, { error: OpenMatesError; until: number }>();

  /** The same transport, whose everyday calls fail at once during an outage. */
  guard(transport: Transport): Transport {
    const guarded =
      <Call extends unknown[], Reply>(send: (...call: Call) => Promise<Reply>) =>
      async (...call: Call): Promise<Reply> => {
        const began = steadyNow();
        const outage = this.#recent.get(transport);
        if (outage && began < outage.until) throw outage.error;
        return send(...call).catch((error) => {
          const now = steadyNow();
          const hung = hasCode(error, "RELAY_UNREACHABLE") && !isLinkError(error, "slow") && now - began >= SLOW_MS;
          if (hung) this.#recent.set(transport, { error, until: now + REMEMBERED_MS });
          throw error;
        });
      };
    return {
      ...transport,
      pull: guarded((...call: Parameters<Transport["pull"]>) => transport.pull(...call)),
      push: guarded((...call: Parameters<Transport["push"]>) => transport.push(...call)),
      readSlot: guarded((...call: Parameters<Transport["readSlot"]>) => transport.readSlot(...call)),
      mail: guarded((...call: Parameters<Transport["mail"]>) => transport.mail(...call)),
    };
  }

  /** For a caller whose very purpose is to ask again. */
  forget(): void {
    this.#recent.clear();
  }
}
