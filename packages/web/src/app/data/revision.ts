import { signal } from "@preact/signals";

/** Rises when anything may have changed. Queries read it, and so run again. */
export const revision = signal(0);
/** Follows a moment later, for counts and summaries that must not hold up what the user is looking at. */
export const laterRevision = signal(0);

const LATER_MS = 400;
/** Queries also run again on a timer, because tasks become overdue and claims go quiet without any write. */
const CLOCK_MS = 60_000;

let later: ReturnType<typeof setTimeout> | undefined;

export function refresh(): void {
  revision.value++;
  if (later) return;
  later = setTimeout(() => {
    later = undefined;
    laterRevision.value = revision.value;
  }, LATER_MS);
}

setInterval(refresh, CLOCK_MS);
