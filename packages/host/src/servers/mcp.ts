import { identifyFrom, serveStdio } from "@openmates/agents/mcp";
import { splitTools } from "@openmates/runner/job/split-tool";
import type { Notice, Progress } from "@openmates/sdk";
import { openSession } from "../session/open.ts";

/** Serves the agent that started this process, until it hangs up. */
export async function serveMcp({ project, version }: { project?: string; version: string }): Promise<void> {
  const identify = identifyFrom(process.env);
  const notices = new Map<string, Notice>();
  const listeners = new Set<(progress: Progress) => void>();
  const session = await openSession({
    project,
    onNotice: (notice) => notices.set(notice.message, notice),
    onProgress(progress) {
      for (const hear of listeners) hear(progress);
    },
  });
  const watchProgress = (hear: (progress: Progress) => void): (() => void) => {
    listeners.add(hear);
    return () => listeners.delete(hear);
  };
  const takeNotices = (): Notice[] => {
    const taken = [...notices.values()];
    notices.clear();
    return taken;
  };
  await serveStdio({ session, identify, version, takeNotices, watchProgress, more: splitTools }).finally(() =>
    session.close(),
  );
}
