import { expectManyChecks, fail, type Project, rowKey } from "@openmates/sdk";
import { type PlannedIntent, planImport } from "./plan.ts";
import { type ReadOptions, readSource } from "./read.ts";
import type { Format } from "./record.ts";
import { writeAll } from "./write.ts";

export interface ImportOptions extends ReadOptions {
  source?: string;
  trust?: boolean;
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

function asOwnWords(intent: PlannedIntent): PlannedIntent {
  if (intent.type === "comment") return { ...intent, content: { ...intent.content, origin: undefined } };
  return "note" in intent ? { ...intent, note: undefined } : intent;
}

/** Each batch lands whole, and ids follow from the source, so running it again goes on where it stopped. */
export async function importTasks(
  open: () => Promise<Project>,
  path: string,
  options: ImportOptions,
): Promise<ImportResult> {
  const source = await readSource(path, options);
  await expectManyChecks();
  const project = await open();
  const { intents, ...counts } = await project.read(async (view) => {
    const role = (await view.log.row(rowKey.member(view.account)))?.role;
    if (role !== "owner" && role !== "member") fail("FORBIDDEN", "Only an owner or a member can import.");
    return planImport(view, source, options.source);
  });
  if (!options.dryRun) await writeAll(project, options.trust ? intents.map(asOwnWords) : intents, options.signal);
  return { ...counts, warnings: source.warnings.list(), format: source.format, dry_run: options.dryRun ?? false };
}
