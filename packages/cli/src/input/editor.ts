import { spawnSync } from "node:child_process";
import { fail, OpenMatesError, PrivateFolder } from "@openmates/host";
import { readPossiblyEmpty } from "./text-file.ts";

/** Opens `text` in the user's editor and hands the result to `save`. The file is kept only if that fails. */
export async function editText<T>(name: string, text: string, save: (edited: string) => Promise<T>): Promise<T> {
  const folder = new PrivateFolder();
  const path = folder.write(name, text && `${text}\n`);
  const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  // The variable holds a command line, such as `code --wait`.
  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: "inherit" });
  if (status !== 0) {
    folder.remove();
    fail("INVALID_INPUT", `The editor (${editor}) failed, so nothing was changed.`);
  }
  try {
    const saved = await save(await readPossiblyEmpty(path));
    folder.remove();
    return saved;
  } catch (error) {
    folder.keep();
    const code = error instanceof OpenMatesError ? error.code : "STORAGE_ERROR";
    return fail(code, `${(error as Error).message} Your text is in ${path}.`);
  }
}
