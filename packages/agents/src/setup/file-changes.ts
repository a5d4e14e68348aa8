import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { fail, OpenMatesError } from "@openmates/sdk";

/** A file's whole text, or null where there is no file. */
export type FileText = string | null;

export interface FileChange {
  path: string;
  before: FileText;
  after: FileText;
}

/** Thrown by an edit that cannot be made safely. `planChange` adds the file's name. */
export class UneditableError extends Error {}

export function readText(path: string): FileText {
  let bytes: Buffer;
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return null;
    bytes = readFileSync(path);
  } catch (cause) {
    throw new OpenMatesError("INVALID_INPUT", `${path} cannot be read: ${(cause as Error).message}`, { cause });
  }
  if (!isUtf8(bytes)) fail("INVALID_INPUT", `${path} is not UTF-8 text. Save it as UTF-8 and try again.`);
  return bytes.toString();
}

/** Works out an edit without making it. Empty when the file is already right. */
export function planChange(path: string, edit: (text: FileText) => FileText): FileChange[] {
  const before = readText(path);
  const mark = before?.startsWith("\uFEFF") ? "\uFEFF" : "";
  try {
    const edited = edit(before?.slice(mark.length) ?? null);
    const after = edited === null ? null : mark + edited;
    // A link is followed, so that the plan names the file that really changes.
    return after === before ? [] : [{ path: before === null ? path : realpathSync(path), before, after }];
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    return fail("INVALID_INPUT", `${path} ${error.message}. Nothing was changed: mend the file and try again.`);
  }
}

function replaceFile({ path, after }: FileChange): void {
  if (after === null) {
    rmSync(path);
    return;
  }
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID()}.tmp`;
  const mode = existsSync(path) ? statSync(path).mode : undefined;
  try {
    writeFileSync(draft, after, { mode, flag: "wx" });
    if (mode !== undefined) chmodSync(draft, mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Writes each file whole or not at all, and none of them if any has changed since it was planned. */
export function applyChanges(changes: FileChange[]): void {
  const stale = changes.find(({ path, before }) => readText(path) !== before);
  if (stale) fail("VERSION_CONFLICT", `${stale.path} has just changed. Nothing was written: try again.`);
  for (const change of changes) {
    try {
      replaceFile(change);
    } catch (cause) {
      throw new OpenMatesError("STORAGE_ERROR", `${change.path} cannot be written: ${(cause as Error).message}`, {
        cause,
      });
    }
  }
}

/** The lines that differ. Show these and not the whole file, which may hold the user's secrets. */
export function changedLines({ before, after }: FileChange): { removed: string[]; added: string[] } {
  const linesOf = (text: FileText): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
  const [removed, added] = [linesOf(before), linesOf(after)];
  const shortest = Math.min(removed.length, added.length);
  let head = 0;
  while (head < shortest && removed[head] === added[head]) head++;
  let tail = 0;
  while (head + tail < shortest && removed.at(-1 - tail) === added.at(-1 - tail)) tail++;
  return { removed: removed.slice(head, removed.length - tail), added: added.slice(head, added.length - tail) };
}
