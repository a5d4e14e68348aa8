import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { BrowserContext } from "playwright-core";

/** Runs in a thread of its own, because timers cannot keep to a millisecond. */
const CYCLE = `
const { group, ending } = require("node:worker_threads").workerData;
while (Atomics.load(ending, 0) === 0) {
  process.kill(-group, "SIGSTOP");
  Atomics.wait(ending, 0, 0, 6);
  process.kill(-group, "SIGCONT");
  Atomics.wait(ending, 0, 0, 2);
}`;

/**
 * Holds all of a Chromium's processes still for 6 ms in every 8, until the result is called. Its own throttle slows only
 * a page's thread, and so would spare the worker and IndexedDB, which do most of the work.
 */
export async function slowBrowser(context: BrowserContext): Promise<() => Promise<unknown>> {
  const session = await context.browser()?.newBrowserCDPSession();
  const { processInfo = [] } = (await session?.send("SystemInfo.getProcessInfo")) ?? {};
  // Playwright starts the browser as the leader of a process group.
  const group = processInfo.find(({ type }) => type === "browser")?.id;
  if (!group) throw new Error("Chromium did not name its process.");
  const ending = new Int32Array(new SharedArrayBuffer(4));
  const ended = once(new Worker(CYCLE, { eval: true, workerData: { group, ending } }), "exit");
  return () => {
    Atomics.store(ending, 0, 1);
    return ended;
  };
}
