import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { type FileText, fail, OpenMatesError, UneditableError } from "@openmates/sdk";
import { TemporaryPath } from "./temporary-path.ts";

export interface FileChange {
  path: string;
  before: FileText;
  after: FileText;
}

function readText(path: string): FileText {
  let bytes: Buffer;
  try {
    if (!fs.lstatSync(path, { throwIfNoEntry: false })) return null;
    bytes = fs.readFileSync(path);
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
    return after === before ? [] : [{ path: before === null ? path : fs.realpathSync(path), before, after }];
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    return fail("INVALID_INPUT", `${path} ${error.message}. Nothing was changed: mend the file and try again.`);
  }
}

function replaceFile({ path, after }: FileChange): void {
  if (after === null) {
    fs.rmSync(path);
    return;
  }
  fs.mkdirSync(dirname(path), { recursive: true });
  const draft = new TemporaryPath(dirname(path), "partial");
  const mode = fs.existsSync(path) ? fs.statSync(path).mode : undefined;
  try {
    fs.writeFileSync(draft.path, after, { mode, flag: "wx" });
    if (mode !== undefined) fs.chmodSync(draft.path, mode);
    fs.renameSync(draft.path, path);
  } finally {
    draft.remove();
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

/** Takes what both lists start and end with off them. */
function withoutCommonEnds(a: string[], b: string[]): { a: string[]; b: string[]; head: number; tail: number } {
  const shortest = Math.min(a.length, b.length);
  let head = 0;
  while (head < shortest && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return { a: a.slice(head, a.length - tail), b: b.slice(head, b.length - tail), head, tail };
}

/**
 * The lines that differ, with `…` for the unchanged part of a line. Show these and not the whole file: it may hold the
 * user's secrets, even on a line that changes.
 */
export function changedLines({ before, after }: FileChange): { removed: string[]; added: string[] } {
  const linesOf = (text: FileText): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
  const lines = withoutCommonEnds(linesOf(before), linesOf(after));
  if (lines.a.length === 0 || lines.b.length === 0) return { removed: lines.a, added: lines.b };
  const wordsOf = (text: string[]): string[] => text.join("\n").match(/\w+|\W/gu) ?? [];
  const { a, b, head, tail } = withoutCommonEnds(wordsOf(lines.a), wordsOf(lines.b));
  const shown = (words: string[]): string[] =>
    words.length > 0 ? linesOf(`${head ? "…" : ""}${words.join("")}${tail ? "…" : ""}`) : [];
  return { removed: shown(a), added: shown(b) };
}
