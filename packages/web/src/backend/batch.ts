/** The page draws streamed text anew for each message, and a model sends one for every word. */
const TEXT_EVERY_MS = 100;

/** Passes text on at once, and after that in batches. */
export function batching(pass: (text: string) => void): { add(text: string): void; flush(): void } {
  let held = "";
  let resting: ReturnType<typeof setTimeout> | undefined;
  function flush(): void {
    clearTimeout(resting);
    resting = held ? setTimeout(flush, TEXT_EVERY_MS) : undefined;
    if (held) pass(held);
    held = "";
  }
  function add(text: string): void {
    held += text;
    if (!resting) flush();
  }
  return { add, flush };
}
