import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../system/environment.ts";
import { isFile, isProgram } from "./paths.ts";

/** The last line of the batch file that npm, pnpm or Yarn writes for a package's program. */
const SHIM_TARGET = /"%(?:~dp0|dp0%)\\([^"%]+)"\s+%\*/;

/** Where a program is on the PATH. */
export function findProgram(name: string, env: Environment, platform: string = process.platform): string | undefined {
  if (platform !== "win32") {
    const folders = (env.PATH ?? "").split(":");
    return folders.map((folder) => resolve(folder, name)).find(isProgram);
  }
  // Windows calls it `Path`, and a copy of the environment no longer ignores case.
  const [, path = ""] = Object.entries(env).find(([key]) => key.toUpperCase() === "PATH") ?? [];
  // Beside `codex.cmd`, npm puts a shell script `codex`, which Windows cannot start.
  const names = /\.(com|exe|bat|cmd)$/i.test(name) ? [name] : [".com", ".exe", ".bat", ".cmd"].map((end) => name + end);
  const folders = path.replaceAll('"', "").split(";").filter(Boolean);
  return folders.flatMap((folder) => names.map((file) => resolve(folder, file))).find(isFile);
}

/**
 * The program to start for a command, then its first arguments. `cmd.exe` cuts an argument at a line break, so a
 * package's batch file is passed over for what it would start.
 */
export function commandFor(name: string, env: Environment, platform: string = process.platform): [string, ...string[]] {
  const path = (platform === "win32" && findProgram(name, env, platform)) || undefined;
  if (!path || !/\.(bat|cmd)$/i.test(path)) return [path ?? name];
  const script = readFileSync(path, "utf8");
  const [, relative] = SHIM_TARGET.exec(script) ?? [];
  if (!relative) return [path];
  const target = join(dirname(path), ...relative.split("\\"));
  if (/\.exe$/i.test(target)) return [target];
  return script.includes("\\node.exe") ? [process.execPath, target] : [path];
}
