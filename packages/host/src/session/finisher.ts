import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Computer, Session } from "@openmates/sdk";
import { type Finisher, finishSyncs } from "@openmates/sdk/platform";
import { lockFile } from "@openmates/sqlite";
import { FINISH_SYNCS } from "./options.ts";

function tryLock({ stateDir }: Computer): (() => void) | undefined {
  try {
    return lockFile(join(stateDir, "sync.lock"));
  } catch {
    return undefined;
  }
}

export function finisherOn(computer: Computer): Finisher {
  const { program, env, stateDir } = computer;
  const isRunning = (): boolean => {
    const release = tryLock(computer);
    release?.();
    return !release;
  };
  return {
    isRunning,
    start() {
      if (env.OPENMATES_NO_BACKGROUND || isRunning()) return;
      const [node = "", ...script] = program;
      const options = { cwd: stateDir, env: { ...env, OPENMATES_STATE_DIR: stateDir }, windowsHide: true };
      // If it cannot start, the next command does its work.
      spawn(node, [...script, FINISH_SYNCS], { ...options, detached: true, stdio: "ignore" })
        .on("error", () => {})
        .unref();
    },
  };
}

/** The body of that process. Give it a session that nobody listens to, so that notices wait for the user. */
export async function runFinisher(session: Session): Promise<void> {
  try {
    await finishSyncs(session, async (work) => {
      const release = tryLock(session.services.computer as Computer);
      if (release) await work().finally(release);
      return release !== undefined;
    });
  } finally {
    await session.close();
  }
}
