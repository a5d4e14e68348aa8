// One tab's backend. Sync, cryptography and storage all happen here, off the page's thread.
import { openSession } from "@openmates/browser/client";
import { failureOf } from "@openmates/web/backend/calls";
import { servePage } from "@openmates/web/backend/page";
import { Updates } from "@openmates/web/backend/updates";
import type { ServerMessage } from "@openmates/web/shared/wire";
import type { TabMessage, WorkerMessage } from "../shared/messages.ts";
import { lookForNewProjects } from "./new-projects.ts";
import { backendOf } from "./operations.ts";
import { followWhileNeeded } from "./tabs.ts";

const post = (message: WorkerMessage): void => postMessage(message);

function send(message: ServerMessage): void {
  if ("output" in message && message.output instanceof Blob) post({ id: message.id, output: message.output });
  else post(JSON.stringify(message));
}

async function start(): Promise<void> {
  const updates = new Updates();
  const session = await openSession({ onNotice: updates.notify });
  session.actsOnlyWhenAsked = true;
  // The first screen is drawn from this browser's copy, with no wait for the relay. Following then brings the news.
  for (const { id, archived } of (await session.catalog()).projects) if (!archived) session.readLocally.add(id);
  const page = servePage(send, backendOf(session), updates);
  const setHidden = followWhileNeeded(session, updates);
  let isHidden = false;
  void lookForNewProjects(session, () => !isHidden);
  addEventListener("message", ({ data }: MessageEvent<TabMessage>) => {
    if (!("hidden" in data)) return page.handle(data);
    isHidden = data.hidden;
    setHidden(isHidden);
  });
}

start().catch((error) => post({ failed: failureOf(error) }));
