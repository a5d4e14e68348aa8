import { chmodSync, existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "@openmates/agents/system";

export type GitSettings = Record<string, string>;

/** Overrides the user's settings that would hide a change from git, or alter output that is read here. */
export const NEUTRAL: GitSettings = {
  "core.ignoreStat": "false",
  "core.trustctime": "true",
  "core.checkStat": "default",
  "core.safecrlf": "false",
  "sparse.expectFilesOutsideOfPatterns": "false",
  // It would run the filters that the merged attributes name.
  "merge.renormalize": "false",
  "fetch.recurseSubmodules": "false",
  "clone.defaultRemoteName": "origin",
  "i18n.commitEncoding": "UTF-8",
  "log.showSignature": "false",
  "core.quotePath": "false",
  "color.ui": "false",
  "diff.noprefix": "false",
  "diff.submodule": "short",
};

export const asArguments = (settings: GitSettings): string[] =>
  Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${value}`]);

/** The variables that add these to the settings which `env` already holds. Unlike `-c`, they take any key. */
export function asVariables(settings: GitSettings, env: Environment = {}): Record<string, string> {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const entries = Object.entries(settings);
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(first + entries.length)],
    ...entries.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]),
  ]);
}

/** What the file system under `folder` can tell apart. A repository's own settings may describe another disk. */
export function diskSettings(folder: string): GitSettings {
  const probe = mkdtempSync(join(folder, ".probe-"));
  try {
    const file = join(probe, "file");
    const isExecutable = (): boolean => (statSync(file).mode & 0o100) !== 0;
    writeFileSync(file, "");
    const settings = { "core.ignoreCase": String(existsSync(join(probe, "FILE"))), "core.fileMode": "false" };
    if (isExecutable()) return settings;
    chmodSync(file, 0o700);
    return { ...settings, "core.fileMode": String(isExecutable()) };
  } finally {
    rmSync(probe, { recursive: true, force: true });
  }
}
