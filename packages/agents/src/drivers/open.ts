import { setTimeout as sleep } from "node:timers/promises";
import type { OpenOptions, OpenResult } from "./driver.ts";

const POLL_MS = 500;

/** Looks for the thread that an open agent starts, until it appears or the agent has exited. */
export async function watchForThread(
  exit: Promise<number>,
  find: () => Promise<string | null>,
  onThread: OpenOptions["onThread"],
): Promise<OpenResult> {
  let open = true;
  const exited = exit.finally(() => {
    open = false;
  });
  const watch = async (): Promise<string | null> => {
    let threadId: string | null = null;
    for (let last = false; !threadId && !last; ) {
      await Promise.race([exited, sleep(POLL_MS)]);
      last = !open;
      threadId = await find();
    }
    if (threadId) await onThread?.(threadId);
    return threadId;
  };
  const threadId = watch();
  // A failure waits until the terminal is ours again.
  await Promise.allSettled([exited, threadId]);
  return { exitStatus: await exited, threadId: await threadId };
}
