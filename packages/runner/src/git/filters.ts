import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { SANDBOX_PROGRAM, sandboxArguments, type Visibility, viewOf } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";
import { Repository } from "./repository.ts";
import { asVariables, type GitSettings } from "./settings.ts";

const FILTER = /^filter\.(.*)\.(clean|smudge|process)$/s;
/** What a filter prints can end up in a commit, so it gets only the variables that locate things. */
const LOCATING = /^(PATH|HOME|LANG|XDG_CONFIG_HOME|GIT_(DIR|COMMON_DIR|WORK_TREE|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)))$/;
/** A file that Git LFS does not have stays a pointer. */
const LFS_OFFLINE = asVariables({ "lfs.skipDownloadErrors": "true", "lfs.transfer.maxRetries": "1" });
const LFS_FETCH_MS = 30 * 60_000;

/** The variables that tell git where a work tree and its git folders are. */
export type Location = Record<"GIT_DIR" | "GIT_COMMON_DIR" | "GIT_WORK_TREE", string>;

const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** Git quotes the whole command of a filter that failed, which would bury the filter's own part. */
export const withoutSandbox = (message: string): string =>
  message.replace(/''\/usr\/bin\/env' '-i' .*?'\/bin\/sh' '-c' /gs, "in the sandbox: ");

/**
 * The programs that attributes can make git start. An agent chooses the attributes, and a filter's command may be a
 * script in the work tree, so each runs in the sandbox with no network.
 */
export class Filters {
  readonly #repository: Repository;
  readonly #location: Location;
  #view: Visibility | undefined;

  constructor(repository: Repository, location: Location) {
    this.#repository = repository;
    this.#location = location;
  }

  /** Made anew for each command, since any task's set-up may add a filter, and the sandbox names the open sockets. */
  async settings(): Promise<GitSettings> {
    const rows = await this.#repository.paths(["config", "--list", "-z"], { env: this.#location });
    const config = new Map(rows.map((row) => [row.split("\n", 1).join(), row.replace(/^.*\n?/, "")]));
    const settings: GitSettings = {};
    const sandboxes = new Map<string, string>();
    for (const [key, command] of config) {
      // A file that needs a merge driver counts as a conflict.
      if (/^merge\..*\.driver$/s.test(key)) settings[key] = "false";
      const [, name, kind] = FILTER.exec(key) ?? [];
      if (name === undefined || !command) continue;
      const sandbox = sandboxes.get(name) ?? (await this.#sandbox(name, config));
      sandboxes.set(name, sandbox);
      // Git puts the file's name for `%f`, except in a long-running filter's command.
      const script = command.replace(/%[%f]/g, (mark) => (mark === "%f" ? '"$1"' : "%"));
      settings[key] =
        kind === "process"
          ? `${sandbox} ${quote(command)}`
          : `${`${sandbox} ${quote(script)}`.replaceAll("%", "%%")} sh %f`;
      // Otherwise a filter that fails in the sandbox is skipped, and what it would have encrypted is committed plain.
      settings[`filter.${name}.required`] = "true";
      for (const other of [`filter.${name}.clean`, `filter.${name}.smudge`]) settings[other] ??= "cat";
    }
    return settings;
  }

  /** The start of a command line, which a script for the shell completes. */
  async #sandbox(name: string, config: Map<string, string>): Promise<string> {
    const { GIT_DIR, GIT_COMMON_DIR, GIT_WORK_TREE: folder } = this.#location;
    const { env, root, readingRules } = this.#repository;
    this.#view ??= viewOf(env, { folder, repository: root, needed: [GIT_COMMON_DIR], ...(await readingRules()) });
    const view = this.#view;
    const isLfs = name === "lfs";
    const writable = isLfs ? [resolve(GIT_COMMON_DIR, config.get("lfs.storage") ?? "lfs")] : [];
    const scratch = join(GIT_DIR, "openmates-tmp");
    for (const path of [scratch, ...writable]) mkdirSync(path, { recursive: true });
    const plain = Object.entries({ ...env, ...this.#location }).filter(([key]) => LOCATING.test(key));
    const variables = { ...Object.fromEntries(plain), ...view.variables, ...(isLfs && LFS_OFFLINE) };
    const policy = { folder, view, writable, frozen: [], sockets: [], network: false };
    return [
      ...["/usr/bin/env", "-i", ...Object.entries(variables).map(([key, value = ""]) => `${key}=${value}`)],
      ...[SANDBOX_PROGRAM, ...sandboxArguments(["/bin/sh", "-c"], policy, scratch)],
    ]
      .map(quote)
      .join(" ");
  }
}

/**
 * The environment of Codex or Claude Code in `folder`. Their own `git status` runs outside their sandboxes, so it gets
 * no filter but that of Git LFS, which then neither fetches nor runs anything in the work tree.
 */
export async function withoutFilters(folder: string, env: Environment): Promise<Environment> {
  const keys = (await new Repository(folder, env).ask(["config", "--list", "--name-only", "-z"]))?.split("\0") ?? [];
  const settings: GitSettings = { "core.fsmonitor": "false", "diff.ignoreSubmodules": "dirty" };
  for (const key of keys) {
    const [, name = "lfs"] = FILTER.exec(key) ?? [];
    if (name !== "lfs") Object.assign(settings, { [key]: "", [`filter.${name}.required`]: "false" });
  }
  // Agents drop a variable with KEY in its name from their commands, so GIT_CONFIG_KEY_0 will not do.
  const parameters = Object.entries(settings).map((setting) => setting.map(quote).join("="));
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS || [], parameters].flat().join(" ") };
}

/** Downloads the LFS files of a remote's tip, which a confined filter cannot. No agent has a say in where from. */
export async function fetchLfsFiles(repository: Repository, tip: string): Promise<void> {
  if (!(await repository.ask(["grep", "-l", "filter=lfs", tip, "--", ":(top,glob)**/.gitattributes"]))) return;
  const remote = await repository.remoteWith(tip);
  if (remote && (await repository.ask(["config", "--get-regexp", "^filter\\.lfs\\."])))
    await repository.git(["lfs", "fetch", remote, tip], { timeoutMs: LFS_FETCH_MS });
}
