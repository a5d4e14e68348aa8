import { hasBlob } from "../blobs/transfer.ts";
import { subjectOfIntent, type Write } from "../model/intents.ts";
import type { Named } from "../replica/local-queue.ts";
import { untold } from "../sync/notices.ts";
import type { Connection } from "../sync/pull.ts";
import { queued } from "./outbox.ts";

/** A write that waited goes without the files that the relay lost or let expire. Says whether any were. */
export async function dropLostFiles({ project, access, transport }: Connection, write: Named<Write>): Promise<boolean> {
  const lost: string[] = [];
  for (const intent of write.intents) {
    if (intent.type === "record") {
      const owner = { subject: subjectOfIntent(intent), item: "" };
      for (const blob of intent.blobs ?? []) {
        if (await hasBlob(transport, project, owner, blob)) continue;
        intent.blobs = intent.blobs?.filter((other) => other !== blob);
        lost.push(`one of ${owner.subject}`);
      }
    }
    if (intent.type !== "comment") continue;
    for (const file of intent.files ?? []) {
      if (await hasBlob(transport, project, { subject: intent.task, item: intent.comment }, file.blob)) continue;
      intent.files = intent.files?.filter((other) => other !== file);
      lost.push(file.name);
    }
  }
  if (lost.length === 0) return false;
  await access.write(async (replica) => {
    if (!(await queued.get(replica, write.name))) return;
    await queued.replace(replica, write);
    const message = `A queued write goes without these files, which the relay no longer has: ${lost.join(", ")}`;
    await untold.add(replica, { kind: "warning", message });
  });
  return true;
}
