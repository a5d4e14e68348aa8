import { type BlobRef, blobsOf, ownerOf, type PartOwner } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import type { BlobSecret } from "./transfer.ts";

/** A file on a comment. */
export interface Attachment {
  /** The file's name. */
  name: string;
  /** In bytes. */
  size: number;
  /** The comment that it came with. */
  entry_id: string;
  /** When it was attached, in Unix seconds. */
  created_at: number;
}

/** The files on a task. */
export interface AttachmentList {
  /** The files, oldest first. */
  attachments: Attachment[];
}

export interface AttachedFile {
  attachment: Attachment;
  owner: PartOwner;
  blob: BlobRef;
  secret: BlobSecret;
}

/** The files of one comment. There are none once it is deleted, or if their keys cannot be read. */
export async function filesOf(view: ProjectView, event: LogEvent): Promise<AttachedFile[]> {
  const blobs = blobsOf(event.change);
  const files = (blobs.length > 0 && (await view.open(event, "files"))?.files) || [];
  const owner = ownerOf(event.change);
  return files.slice(0, blobs.length).map(({ name, size, key }, index) => ({
    attachment: { name, size, entry_id: owner.item, created_at: event.time },
    owner,
    blob: blobs[index] as BlobRef,
    secret: { key, size },
  }));
}

/** Oldest first. */
export async function taskFiles(view: ProjectView, task: string): Promise<AttachedFile[]> {
  const files: AttachedFile[] = [];
  for await (const event of view.log.comments(task)) files.push(...(await filesOf(view, event)));
  return files;
}
