import { hasCode } from "@openmates/protocol";
import { pause } from "../util/pause.ts";

const POLL_MS = 500;

/** Repeats `step` until it is true, through any outage. */
export async function poll(step: () => Promise<boolean>, signal?: AbortSignal): Promise<void> {
  for (;;) {
    signal?.throwIfAborted();
    try {
      if (await step()) return;
    } catch (error) {
      if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
    }
    await pause(POLL_MS);
  }
}
