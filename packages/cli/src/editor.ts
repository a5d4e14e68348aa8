import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fail, OpenMatesError } from "@openmates/host";
import { readTextFile } from "./text-file.ts";

/** Opens `text` in the user's editor and hands the result to `save`. The file is kept only if that fails. */
export async function editText<T>(name: string, text: string, save: (edited: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "openmates-"));
  const path = join(folder, name);
  writeFileSync(path, text && `${text}\n`, { mode: 0o600 });
  const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  // The variable holds a command line, such as `code --wait`.
  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: "inherit" });
  if (status !== 0) {
    rmSync(folder, { recursive: true });
    fail("INVALID_INPUT", `The editor (${editor}) failed, so nothing was changed.`);
  }
  try {
    const saved = await save(await readTextFile(path));
    rmSync(folder, { recursive: true });
    return saved;
  } catch (error) {
    throw error instanceof OpenMatesError ? fail(error.code, `${error.message} Your text is in ${path}.`) : error;
  }
}
