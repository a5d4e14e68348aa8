import { identifyFrom, serveStdio } from "@openmates/agents/mcp";
import { splitTools } from "@openmates/runner/split/tool";
import { openSession } from "../session/open.ts";

/** Serves the agent that started this process, until it hangs up. */
export async function serveMcp({ project, version }: { project?: string; version: string }): Promise<void> {
  const identify = identifyFrom(process.env);
  const notices = new Set<string>();
  const session = await openSession({ project, onNotice: ({ message }) => notices.add(message) });
  const takeNotices = (): string[] => {
    const taken = [...notices];
    notices.clear();
    return taken;
  };
  try {
    await serveStdio({ session, identify, version, takeNotices, more: splitTools });
  } finally {
    await session.close();
  }
}
