import type { Attachment } from "@openmates/sdk";
import type { UploadHeader } from "../../shared/wire.ts";
import { errorOf, post } from "./connection.ts";
import { project } from "./projects.ts";
import { refresh } from "./revision.ts";

async function succeeded(response: Response): Promise<Response> {
  if (!response.ok) throw errorOf(await response.json());
  return response;
}

export async function commentWithFiles(id: string, message: string | undefined, files: File[]): Promise<true> {
  const header: UploadHeader = {
    input: { project: project.value?.project_id, id, message },
    files: files.map(({ name, size }) => ({ name, size })),
  };
  const start = new Blob([JSON.stringify(header)]);
  await succeeded(await post("upload", new Blob([start, ...files]), { "X-Header-Bytes": String(start.size) }));
  refresh();
  return true;
}

export async function fetchFile(id: string, { name, entry_id: entry }: Attachment): Promise<Blob> {
  const input = { project: project.value?.project_id, id, name, entry };
  return (await succeeded(await post("download", JSON.stringify(input)))).blob();
}
