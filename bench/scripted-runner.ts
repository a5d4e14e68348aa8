import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Client, openClient } from "../packages/host/src/index.ts";
import { type Env, newUserEnv, scratchFolder } from "./harness.ts";
import { standInPrograms } from "./stand-ins.ts";

/** Scripts set this themselves, since their runner's own holds little but git. */
export const SYSTEM_PATH = "PATH=/usr/bin:/bin";

export type Git = (...args: string[]) => string;

export function gitIn(cwd: string): Git {
  const env = newUserEnv();
  return (...args) =>
    execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 }).trim();
}

export function cloneOf(remote: string): { folder: string; git: Git } {
  const folder = scratchFolder();
  const git = gitIn(folder);
  git("clone", "--quiet", "-c", "user.name=Tester", "-c", "user.email=tester@example.invalid", `file://${remote}`, ".");
  return { folder, git };
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** A bare repository whose `main` is one commit of these files. */
export function newRemote(files: Record<string, string>): string {
  const remote = scratchFolder();
  gitIn(remote)("init", "--quiet", "--bare", "--initial-branch=main");
  const { folder, git } = cloneOf(remote);
  writeFiles(folder, files);
  git("add", ".");
  git("commit", "--quiet", "-m", "Start");
  git("push", "--quiet", "origin", "HEAD:main");
  return remote;
}

/** A computer with a clone of `remote`, whose agent runs the shell script in `scripts` that is named for its task. */
export async function scriptedRunner(
  user: Env,
  { remote, scripts, check }: { remote: string; scripts: string; check: string },
): Promise<{ env: Env; folder: string; client: Client }> {
  const { PATH } = standInPrograms();
  if (process.platform === "linux")
    symlinkSync(execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim(), join(PATH, "bwrap"));
  const [env, { folder }] = [{ ...user, PATH }, cloneOf(remote)];
  const client = await openClient({ env, cwd: folder });
  const script = `${SYSTEM_PATH}; cat >/dev/null; . "${scripts}/$(basename "$PWD")"; echo TASK_COMPLETE`;
  await client.agents.configure("command", { command: ["/bin/sh", "-c", script], writable: scripts });
  await client.runner.configure({ folder, agent: "command", check, reports: false });
  return { env, folder, client };
}
