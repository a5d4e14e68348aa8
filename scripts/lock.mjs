import { mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const HEARTBEAT_MS = 1_000;
const ABANDONED_MS = 15_000;

/** Runs `work` in one process at a time. The holder keeps touching the lock, so that of a killed one expires. */
export async function withLock(path, work) {
  while (!tryLock(path)) await sleep(100);
  const heartbeat = setInterval(() => utimesSync(path, new Date(), new Date()), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    rmSync(path, { recursive: true, force: true });
  }
}

function tryLock(path) {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (touched < Date.now() - ABANDONED_MS) rmSync(path, { recursive: true, force: true });
    return false;
  }
}
