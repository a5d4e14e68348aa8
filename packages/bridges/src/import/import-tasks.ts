import { expectManyChecks, fail, isPerson, type Project, roleOf } from "@openmates/sdk";
import type { ImportFormat } from "../source/record.ts";
import { type PlannedIntent, planImport } from "./plan.ts";
import { type ReadOptions, readSource } from "./read.ts";
import { writeAll } from "./write.ts";

export interface ImportOptions extends ReadOptions {
  source?: string;
  trust?: boolean;
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** What an import did, or would do. */
export interface ImportResult {
  /** How many tasks are new. */
  created: number;
  /** How many tasks of an earlier import have changed. */
  updated: number;
  /** How many it left as they were. */
  unchanged: number;
  /** What was left out, guessed or kept as text. */
  warnings: string[];
  /** The source's format. */
  format: ImportFormat;
  /** True if nothing was written. */
  dry_run: boolean;
}

function asOwnWords(intent: PlannedIntent): PlannedIntent {
  if (intent.type === "comment") return { ...intent, content: { ...intent.content, origin: undefined } };
  if (intent.type === "record" && intent.ifVersion === 0)
    return { ...intent, value: { ...intent.value, origin: undefined } };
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
    if (!isPerson(await roleOf(view))) fail("FORBIDDEN", "Only an owner or a member can import.");
    return planImport(view, source, options.source, project.session.now());
  });
  if (!options.dryRun) await writeAll(project, options.trust ? intents.map(asOwnWords) : intents, options.signal);
  return { ...counts, warnings: source.warnings.list(), format: source.format, dry_run: options.dryRun ?? false };
}
