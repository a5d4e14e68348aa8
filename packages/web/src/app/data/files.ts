import type { Attachment } from "@openmates/sdk";
import { channel } from "./connection.ts";
import { project } from "./projects.ts";
import { refresh } from "./revision.ts";

export async function commentWithFiles(id: string, message: string | undefined, files: File[]): Promise<true> {
  await channel.addFiles({ project: project.value?.project_id, id, message }, files);
  refresh();
  return true;
}

export function fetchFile(id: string, { name, entry_id: entry }: Attachment): Promise<Blob> {
  return channel.getFile({ project: project.value?.project_id, id, name, entry });
}
