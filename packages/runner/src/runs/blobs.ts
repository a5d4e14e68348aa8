import { fromUtf8, type Project, utf8 } from "@openmates/sdk";
import { downloadBlob, uploadBlob } from "@openmates/sdk/attachments/blobs";
import type { StoredBlob } from "./record.ts";

/** The record that `subject` names must then list the blob, or the relay drops it. */
export function uploadText(project: Project, subject: string, text: string): Promise<StoredBlob> {
  return uploadBlob(project, { subject, item: "" }, [utf8(text)]);
}

export async function downloadText(project: Project, subject: string, stored: StoredBlob): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of downloadBlob(project, { subject, item: "" }, stored.blob, stored)) chunks.push(chunk);
  return fromUtf8(Buffer.concat(chunks));
}
