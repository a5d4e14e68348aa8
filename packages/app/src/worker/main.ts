// One tab's backend. Sync, cryptography and storage all happen here, off the page's thread.
import { openSession } from "@openmates/browser/client";
import { failureOf } from "@openmates/web/backend/calls";
import { type ServedPage, servePage } from "@openmates/web/backend/page";
import { Updates } from "@openmates/web/backend/updates";
import type { PageMessage, ServerMessage } from "@openmates/web/shared/wire";
import type { WorkerMessage } from "../shared/messages.ts";
import { backendOf } from "./operations.ts";

const post = (message: WorkerMessage): void => postMessage(message);

function send(message: ServerMessage): void {
  if ("output" in message && message.output instanceof Blob) post({ id: message.id, output: message.output });
  else post(JSON.stringify(message));
}

async function start(): Promise<ServedPage> {
  const updates = new Updates();
  const session = await openSession({ onNotice: updates.notify });
  session.actsOnlyWhenAsked = true;
  return servePage(send, backendOf(session), updates);
}

start().then(
  (page) => addEventListener("message", ({ data }: MessageEvent<PageMessage>) => page.handle(data)),
  (error) => post({ failed: failureOf(error) }),
);
