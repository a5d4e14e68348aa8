import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const SYSTEM_FOLDERS = ["/usr/bin", "/bin"];

/** A program may be there and still be too old, a stub, or forbidden to start. These arguments show that it will do. */
const TRIALS: Record<string, string[]> = {
  sh: ["-c", ""],
  bash: ["-c", ""],
  git: ["version"],
  "git-lfs": ["version"],
  gh: ["pr", "merge", "--help"],
  ps: ["axeww", "-o", "lstart="],
  python3: ["-c", "import os, pty; os.waitstatus_to_exitcode"],
  socat: ["-V"],
  bwrap: ["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", ""],
};

const SUFFICES: Record<string, (printed: string) => boolean> = {
  git: (printed) => printed.localeCompare("git version 2.38", "en", { numeric: true }) >= 0,
  gh: (printed) => printed.includes("--match-head-commit"),
};

/**
 * The system's copy comes first, because a version manager's shim may not work in a scratch home. No `.exe` is found,
 * so the tests that need a program skip on Windows: they drive it through a POSIX shell.
 */
export function findProgram(program: string) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return [...SYSTEM_FOLDERS.filter((folder) => folders.includes(folder)), ...folders]
    .map((folder) => join(folder, program))
    .find(existsSync);
}

/** A PATH with the usual tools, and as little else of the user's as can be. */
export const TOOLS_PATH = [
  ...new Set(
    Object.keys(TRIALS)
      .flatMap((name) => findProgram(name) ?? [])
      .map(dirname),
  ),
]
  .sort((a, b) => Number(SYSTEM_FOLDERS.includes(b)) - Number(SYSTEM_FOLDERS.includes(a)))
  .join(delimiter);

const verdicts = new Map<string, boolean>();

function tryOut(program: string) {
  const path = findProgram(program);
  if (!path || !TRIALS[program]) return !!path;
  const env = { PATH: TOOLS_PATH, HOME: join(tmpdir(), "openmates-no-home"), GH_NO_UPDATE_NOTIFIER: "1" };
  const { status, stdout } = spawnSync(path, TRIALS[program], { env, encoding: "utf8", maxBuffer: 2 ** 28 });
  return status === 0 && (SUFFICES[program]?.(stdout) ?? true);
}

export function works(program: string) {
  if (!verdicts.has(program)) verdicts.set(program, tryOut(program));
  return verdicts.get(program);
}
