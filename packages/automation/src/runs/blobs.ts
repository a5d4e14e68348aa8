import { concat, downloadBlob, fromUtf8, type Project, uploadBlob, utf8 } from "@openmates/sdk";
import { RUN } from "../records/run.ts";
import type { RunValue, StoredBlob } from "../records/run-schema.ts";
import type { WorkDiff } from "../results/review.ts";

/** The record that `subject` names must then list the blob, or the relay drops it. */
export function uploadText(
  project: Project,
  subject: string,
  ...texts: (string | Iterable<string>)[]
): Promise<StoredBlob> {
  function* bytes(): Generator<Uint8Array> {
    for (const text of texts) for (const piece of typeof text === "string" ? [text] : text) yield utf8(piece);
  }
  return uploadBlob(project, { subject, item: "" }, bytes());
}

export async function uploadDiff(
  project: Project,
  run: string,
  diff: WorkDiff & { text: string },
): Promise<RunValue["diff"]> {
  return { ...diff, text: await uploadText(project, RUN.subject(run), diff.text) };
}

export async function downloadText(project: Project, subject: string, stored: StoredBlob): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of downloadBlob(project, { subject, item: "" }, stored.blob, stored)) chunks.push(chunk);
  return fromUtf8(concat(chunks));
}
