import { fail, hasCode, type Intent, LIMITS, type Project, type Replica, rowKey } from "@openmates/sdk";
import { planImport } from "./plan.ts";
import { type ReadOptions, readSource } from "./read.ts";
import type { Format } from "./record.ts";

export interface ImportOptions extends ReadOptions {
  source?: string;
  dryRun?: boolean;
  signal?: AbortSignal;
}

export interface ImportResult {
  created: number;
  updated: number;
  unchanged: number;
  warnings: string[];
  format: Format;
  dry_run: boolean;
}

/** Leaves room for padding and headers. */
const BATCH_BYTES = LIMITS.requestBytes / 2;
/** Leaves room for the start of an epoch. */
const BATCH_CHANGES = LIMITS.changesPerCommit - 1;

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

function rowMadeBy(intent: Intent): string {
  if (intent.type === "create") return rowKey.task(intent.task);
  if (intent.type === "comment") return rowKey.comment(intent.task, intent.comment);
  return intent.type === "record" ? rowKey.record(intent.kind, intent.id) : "";
}

/** Another process may be importing the same file. */
async function notYetWritten(view: Replica, batch: Intent[]): Promise<Intent[]> {
  const rows = await view.log.rows(batch.map(rowMadeBy));
  return batch.filter((intent) => !rows.get(rowMadeBy(intent)));
}

/** A batch of edits can outgrow a request, because each seals text that the import does not carry. */
async function writeBatch(project: Project, batch: Intent[]): Promise<void> {
  try {
    await project.write({ queue: false, plan: (view) => notYetWritten(view, batch), result: async () => {} });
  } catch (error) {
    if (!hasCode(error, "LIMIT_EXCEEDED") || batch.length === 1) throw error;
    await writeBatch(project, batch.slice(0, batch.length >> 1));
    await writeBatch(project, batch.slice(batch.length >> 1));
  }
}

/** Each batch lands whole, and ids follow from the source, so running it again goes on where it stopped. */
export async function importTasks(
  open: () => Promise<Project>,
  path: string,
  options: ImportOptions,
): Promise<ImportResult> {
  const source = await readSource(path, options);
  const project = await open();
  const { intents, ...counts } = await project.read(async (view) => {
    const role = (await view.log.row(rowKey.member(view.account)))?.role;
    if (role !== "owner" && role !== "member") fail("FORBIDDEN", "Only an owner or a member can import.");
    return planImport(view, source, options.source);
  });
  let written = 0;
  for (const batch of options.dryRun ? [] : batches(intents)) {
    options.signal?.throwIfAborted();
    try {
      await writeBatch(project, batch);
    } catch (error) {
      if (!hasCode(error, "RELAY_UNREACHABLE", "VERSION_CONFLICT", "TASK_NOT_FOUND", "RATE_LIMITED")) throw error;
      fail(error.code, `The import stopped, and running it again finishes it. ${error.message}`);
    }
    written += batch.length;
    project.session.progress("Importing", written, intents.length);
  }
  return { ...counts, warnings: source.warnings.list(), format: source.format, dry_run: options.dryRun ?? false };
}
