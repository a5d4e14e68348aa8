import { concat } from "@openmates/crypto";
import { fail, retryWith, suggest } from "@openmates/protocol";
import { type AttachedFile, type Attachment, taskFiles } from "../blobs/files.ts";
import { downloadBlob } from "../blobs/transfer.ts";
import type { Context } from "../project/context.ts";
import { nameOf, resolveTask } from "../tasks/resolve.ts";
import { diskOf } from "./disk.ts";

/** A file on a task, with the means to download it. */
export interface AttachmentContent extends Attachment {
  /** Where it was saved, if `output` was given. */
  path: string | null;
  /** Downloads it a chunk at a time. It is whole only if the loop ends with no error. */
  stream(): AsyncIterable<Uint8Array>;
  /** Downloads it into memory. */
  bytes(): Promise<Uint8Array>;
}

interface Wanted {
  id: string;
  name: string;
  entry?: string;
  output?: string;
}

async function findFile({ id, name, entry = "" }: Wanted, { project, session }: Context): Promise<AttachedFile> {
  return (await project()).read(async (view) => {
    const task = await resolveTask(view, id);
    const matches = (await taskFiles(view, task.id)).filter(
      ({ attachment }) =>
        attachment.name.normalize() === name.normalize() && attachment.entry_id.startsWith(entry.toLowerCase()),
    );
    if (matches.length > 1) {
      const advice = retryWith("To pick another", { entry: null });
      session.notify("info", `${matches.length} files have that name. This is the newest.`, advice);
    }
    const shown = nameOf(view, task);
    const advice = suggest("See them with", "tasks.attachments.list", { id: shown });
    return matches.at(-1) ?? fail("NOT_FOUND", `${shown} has no file "${name}".`, advice);
  });
}

export async function getAttachment(wanted: Wanted, context: Context): Promise<AttachmentContent> {
  const { attachment, owner, blob, secret } = await findFile(wanted, context);
  async function* stream(): AsyncGenerator<Uint8Array> {
    let done = 0;
    for await (const chunk of downloadBlob(await context.project(), owner, blob, secret)) {
      context.signal?.throwIfAborted();
      yield chunk;
      done += chunk.length;
      context.session.progress(`Downloading ${attachment.name}`, done, attachment.size);
    }
  }
  async function bytes(): Promise<Uint8Array> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of stream()) chunks.push(chunk);
    return concat(chunks);
  }
  const { output } = wanted;
  const path = output === undefined ? null : await (await diskOf(context)).save(output, attachment.name, stream());
  return { ...attachment, path, stream, bytes };
}
