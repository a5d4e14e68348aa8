import {
  type Context,
  describeAuthors,
  fail,
  type Intent,
  mergeLines,
  type Project,
  type ProjectView,
  suggest,
  utf8,
  withSection,
} from "@openmates/sdk";
import { MEMORY, MEMORY_ID, MOST_BYTES } from "../records/memory.ts";
import type { Memory, MemoryResult } from "../results/memory.ts";
import { approveHash, originOf, trustPolicy } from "../trust/shared-records.ts";

export const SECTION = "memory";

/** Editors differ over line endings and a last newline, and neither is an edit. */
export const tidy = (text: string): string => text.replace(/\r\n?/g, "\n").trimEnd();

export async function currentText(view: ProjectView): Promise<string> {
  return (await MEMORY.read(view, MEMORY_ID))?.value.text ?? "";
}

export async function presentMemory(view: ProjectView): Promise<Memory> {
  const { current, usable, authors = [] } = (await MEMORY.trusted(view, MEMORY_ID, await trustPolicy(view))) ?? {};
  const waits = (current?.value.text ?? "") !== (usable?.value.text ?? "");
  return {
    text: current?.value.text ?? "",
    version: current?.version ?? 0,
    updated_at: current?.time ?? null,
    authors: await describeAuthors({ view }, authors),
    hash: current?.hash ?? null,
    needs_approval: waits,
    approved_text: waits ? (usable?.value.text ?? "") : null,
  };
}

/** What an unattended agent on this computer may be told of the project. */
export async function memoryForAgent(project: Project): Promise<string> {
  const { text, approved_text } = await project.readLocal(presentMemory);
  return approved_text ?? text;
}

async function textAt(view: ProjectView, version: number): Promise<string> {
  if (version === 0) return "";
  for await (const found of MEMORY.versions(view, MEMORY_ID)) if (found.version === version) return found.value.text;
  return fail("NOT_FOUND", `The memory has no version ${version}.`);
}

/** What a version says of the older texts that it was edited from, so that their authors are among its own. */
async function lineage(view: ProjectView, starts: string[]): Promise<{ from?: number; origin?: string }> {
  const unseen = new Set(starts);
  let from: number | undefined;
  for await (const { value, version } of unseen.size > 0 ? MEMORY.versions(view, MEMORY_ID) : []) {
    from = version;
    unseen.delete(value.text);
    if (unseen.size === 0) break;
  }
  // Deleting the record erases its versions, and with them who wrote the text.
  return unseen.size > 0 && from !== 1 && (await MEMORY.state(view, MEMORY_ID)) ? { origin: "unknown" } : { from };
}

/** @param starts - The texts that were edited to make it. */
export async function memoryIntents(
  view: ProjectView,
  text: string,
  context: Context,
  starts: string[] = [],
): Promise<Intent[]> {
  const current = await currentText(view);
  if (text === current) return [];
  if (utf8(text).length > MOST_BYTES)
    fail("LIMIT_EXCEEDED", "The memory can be at most 128 KiB long, since every run's prompt holds it.");
  // Refuses a text that could not be written between the markers.
  withSection(null, SECTION, text);
  const older = starts.filter((start) => start && start !== current);
  return [MEMORY.put(MEMORY_ID, { text, ...(await lineage(view, older)), ...originOf(context) })];
}

export async function showMemory({ version }: { version?: number }, context: Context): Promise<MemoryResult> {
  return (await context.project()).read(async (view) => {
    const memory = await presentMemory(view);
    if (version === undefined || version === memory.version) return { memory };
    const earlier = { updated_at: null, authors: [], hash: null, needs_approval: false, approved_text: null };
    return { memory: { ...earlier, text: await textAt(view, version), version } };
  });
}

export async function editMemory(
  { text, append, fromVersion, textBase }: { text?: string; append?: string; fromVersion?: number; textBase?: string },
  context: Context,
): Promise<MemoryResult> {
  if ((text === undefined) === (append === undefined)) fail("USAGE", "Give either the whole text, or lines to append.");
  const project = await context.project();
  let collided = false;
  const memory = await project.write({
    queue: false,
    async plan(view) {
      const current = await currentText(view);
      if (text === undefined) return memoryIntents(view, tidy([current, append].filter(Boolean).join("\n")), context);
      const begun = fromVersion === undefined ? current : await textAt(view, fromVersion);
      const from = textBase === undefined ? begun : tidy(textBase);
      const merged = mergeLines(current, { from, to: tidy(text) });
      collided = merged.collided;
      if (collided && textBase !== undefined)
        fail("VERSION_CONFLICT", "Someone has changed the same lines of the memory.");
      return memoryIntents(view, from === current ? tidy(text) : merged.text, context, tidy(text) ? [from] : []);
    },
    result: presentMemory,
  });
  if (collided) {
    const advice = suggest("To see theirs", "memory.show", { version: memory.version - 1, project: project.name });
    context.session.notify("conflict", "Someone changed the same line meanwhile. Yours stands.", advice);
  }
  return { memory };
}

export async function approveMemory({ hash }: { hash: string }, context: Context): Promise<MemoryResult> {
  const { memory } = await showMemory({}, context);
  await approveHash(context, "The memory", memory.hash ?? "", hash);
  return showMemory({}, context);
}
