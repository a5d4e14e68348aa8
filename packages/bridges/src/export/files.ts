import { downloadBlob, hasCode, LIMITS, type Project, type ProjectView, taskFiles } from "@openmates/sdk";
import type { Warnings } from "../text/warnings.ts";
import type { ExportedTask } from "./collect.ts";

/** As base64 this much still leaves room for the tasks in a file that can be imported. */
const MOST_BYTES = LIMITS.importBytes / 2;

/** Puts each attachment's content beside its name, as `data`. One that cannot be had is reported, and the rest go on. */
export async function* withFiles(
  project: Project,
  view: ProjectView,
  batches: AsyncIterable<ExportedTask[]>,
  warnings: Warnings,
): AsyncGenerator<ExportedTask[]> {
  let room = MOST_BYTES;
  async function embed(task: ExportedTask): Promise<void> {
    const listed = task.activity.flatMap((entry) => entry.attachments);
    const files = listed.length > 0 ? await taskFiles(view, task.task_id) : [];
    for (const { attachment, owner, blob, secret } of files) {
      const target = listed.find(({ entry_id, name }) => entry_id === attachment.entry_id && name === attachment.name);
      const label = `${task.short_id} ${attachment.name}`;
      if (!target) continue;
      if (attachment.size > room) {
        warnings.add(`Files past ${MOST_BYTES / 2 ** 20} MiB in all are left out. Download these by themselves`, label);
        continue;
      }
      try {
        const chunks: Uint8Array[] = [];
        for await (const chunk of downloadBlob(project, owner, blob, secret)) chunks.push(chunk);
        Object.assign(target, { data: Buffer.concat(chunks).toString("base64") });
        room -= attachment.size;
      } catch (error) {
        if (!hasCode(error, "RELAY_UNREACHABLE", "NOT_FOUND", "INTEGRITY_ERROR")) throw error;
        warnings.add(`Files that could not be fetched (${error.code}) are left out`, label);
      }
    }
  }
  for await (const tasks of batches) {
    for (const task of tasks) await embed(task);
    yield tasks;
  }
}
