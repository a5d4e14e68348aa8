import { spawnSync } from "node:child_process";
import { fail, OpenMatesError, PrivateFolder } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { type Draft, keepDraft, keptDraft } from "./drafts.ts";
import { readPossiblyEmpty } from "./text-file.ts";

interface Editing<Base, Result> {
  /** What is being edited. The text of a save that failed is opened again under the same key. */
  key: string;
  /** The file's name, which the editor shows. */
  name: string;
  text: string;
  /** What the text was made from, as plain JSON. */
  base: Base;
  save(text: string, base: Base): Promise<Result>;
}

function runEditor(path: string): void {
  const chosen = process.env.VISUAL || process.env.EDITOR;
  if (!chosen && !process.stdin.isTTY) fail("USAGE", "There is no terminal for an editor, and EDITOR is not set.");
  const editor = chosen || (process.platform === "win32" ? "notepad" : "vi");
  // The variable holds a command line, such as `code --wait`. It draws on stderr, since stdout may be a pipe.
  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: [0, 2, 2] });
  if (status !== 0) fail("INVALID_INPUT", `The editor (${editor}) failed, so nothing was changed.`);
}

/** Gives up an edit that was left empty. Throw it from `save`, and the text is not kept. */
export class LeftEmpty extends OpenMatesError {
  constructor(what: string) {
    super("USAGE", `The ${what} is empty, so nothing was changed.`);
  }
}

/** Opens a text in the user's editor and saves the result. If that fails, it is kept sealed for the next try. */
export async function editText<Base, Result>(cli: Cli, editing: Editing<Base, Result>): Promise<Result> {
  const session = await cli.session();
  const kept = await keptDraft<Base>(session, editing.key);
  const { text: before, base = editing.base } = kept ?? editing;
  const folder = new PrivateFolder();
  const path = folder.write(editing.name, before && `${before.trimEnd()}\n`);
  runEditor(path);
  let text: string | undefined;
  let result: Result;
  try {
    text = (await readPossiblyEmpty(path)).replaceAll("\r\n", "\n");
    result = await editing.save(text, base);
  } catch (error) {
    if (error instanceof LeftEmpty) {
      if (kept) await keepDraft(session, editing.key, null);
      throw error;
    }
    const { message } = error as Error;
    const { code, field, next } = error instanceof OpenMatesError ? error.data : ({ code: "STORAGE_ERROR" } as const);
    const clashed = code === "VERSION_CONFLICT";
    const draft: Draft<Base> | undefined = text === undefined ? undefined : { text, base: clashed ? undefined : base };
    const isKept =
      draft &&
      (await keepDraft(session, editing.key, draft).then(
        () => true,
        () => false,
      ));
    // The file is then the only copy.
    if (!isKept) folder.keep();
    const replaces = clashed ? " Saving it then replaces the other edit." : "";
    const where = isKept
      ? `Your text is kept, and the same command opens it again.${replaces}`
      : `Your text is in ${path}, unencrypted. Delete that file when you have saved it.`;
    return fail(code, `${message} ${where}`, { field, next });
  }
  // The save stands, so nothing may fail now.
  if (kept) await keepDraft(session, editing.key, null).catch(() => {});
  return result;
}
