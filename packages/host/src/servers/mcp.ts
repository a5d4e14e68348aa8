import { identifyFrom, serveStdio } from "@openmates/agents/mcp";
import { splitTools } from "@openmates/runner/job/split-tool";
import type { Notice } from "@openmates/sdk";
import { openSession } from "../session/open.ts";

/** Serves the agent that started this process, until it hangs up. */
export async function serveMcp({ project, version }: { project?: string; version: string }): Promise<void> {
  const identify = identifyFrom(process.env);
  const notices = new Map<string, Notice>();
  const session = await openSession({ project, onNotice: (notice) => notices.set(notice.message, notice) });
  const takeNotices = (): Notice[] => {
    const taken = [...notices.values()];
    notices.clear();
    return taken;
  };
  await serveStdio({ session, identify, version, takeNotices, more: splitTools }).finally(() => session.close());
}
