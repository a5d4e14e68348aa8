import {
  fail,
  hasCode,
  type Intent,
  LIMITS,
  MILESTONE,
  type Project,
  type ProjectView,
  uploadBlob,
} from "@openmates/sdk";
import { importRecord } from "./import-record.ts";
import type { PlannedIntent } from "./plan.ts";

/** Leaves room for padding and headers. */
const BATCH_BYTES = LIMITS.requestBytes / 2;
/** Leaves room for the start of an epoch. */
const BATCH_CHANGES = LIMITS.changesPerCommit - 1;
/** Other processes wait for the replica during a series, so it is kept to a few seconds. */
const SERIES_BATCHES = 16;

type Write = (plan: (view: ProjectView) => Promise<Intent[]>) => Promise<void>;

function* batches(intents: Intent[]): Generator<Intent[]> {
  let batch: Intent[] = [];
  let bytes = 0;
  for (const intent of intents) {
    const size = Buffer.byteLength(JSON.stringify(intent));
    if (batch.length === BATCH_CHANGES || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(intent);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** Another process may be importing the same file. */
async function notYetWritten(view: ProjectView, batch: Intent[]): Promise<Intent[]> {
  const known = await view.knownTasks(batch.flatMap((intent) => ("task" in intent ? intent.task : [])));
  const unwritten: Intent[] = [];
  for (const intent of batch) {
    if (intent.type === "create" && known.has(intent.task)) continue;
    if (intent.type === "comment" && known.has(intent.task) && (await view.comment(intent.task, intent.comment)))
      continue;
    if (intent.type === "record" && (await importRecord.state(view, intent.id))) continue;
    if (intent.type === "record" && intent.kind === MILESTONE.kind) {
      if (((await MILESTONE.state(view, intent.id))?.version ?? 0) !== intent.ifVersion) continue;
    }
    unwritten.push(intent);
  }
  return unwritten;
}

/** A batch of edits can outgrow a request, because each seals text that the import does not carry. */
async function writeBatch(write: Write, batch: Intent[]): Promise<void> {
  try {
    await write((view) => notYetWritten(view, batch));
  } catch (error) {
    if (!hasCode(error, "LIMIT_EXCEEDED") || batch.length === 1) throw error;
    await writeBatch(write, batch.slice(0, batch.length >> 1));
    await writeBatch(write, batch.slice(batch.length >> 1));
  }
}

async function uploadFiles(project: Project, intents: PlannedIntent[], signal: AbortSignal | undefined): Promise<void> {
  for (const intent of intents) {
    if (intent.type !== "comment" || !intent.uploads) continue;
    const owner = { subject: intent.task, item: intent.comment };
    intent.files = [];
    for (const { name, data } of intent.uploads.splice(0)) {
      intent.files.push({ name, ...(await uploadBlob(project, owner, [data], () => signal?.throwIfAborted())) });
    }
  }
}

export async function writeAll(
  project: Project,
  intents: PlannedIntent[],
  signal: AbortSignal | undefined,
): Promise<void> {
  let written = 0;
  try {
    await uploadFiles(project, intents, signal);
    const waiting = [...batches(intents)];
    while (waiting.length > 0) {
      await project.writeSeries(async (write) => {
        for (const batch of waiting.splice(0, SERIES_BATCHES)) {
          signal?.throwIfAborted();
          await writeBatch(write, batch);
          written += batch.length;
          project.session.progress("Importing", written, intents.length);
        }
      });
    }
  } catch (error) {
    if (!hasCode(error, "RELAY_UNREACHABLE", "VERSION_CONFLICT", "TASK_NOT_FOUND", "RATE_LIMITED")) throw error;
    fail(error.code, `The import stopped, and running it again finishes it. ${error.message}`, error.data);
  }
}
