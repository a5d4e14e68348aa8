import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { Environment } from "@openmates/agents/drivers/driver";
import { loginFiles, secretNames } from "@openmates/agents/drivers/environment";
import { type Computer, fail } from "@openmates/sdk";
import { type ExecOptions, exec } from "../git/exec.ts";
import type { Worktree } from "../git/worktree.ts";
import type { CheckResult } from "../types.ts";

const CREDENTIALS = [".ssh", ".gnupg", ".aws", ".docker", ".kube", ".git-credentials", ".netrc"];
/** What tools need to find themselves. Any other variable may be a secret, whatever its name. */
const PLAIN_VARIABLE = /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|VIRTUAL_ENV|\w*PATH|\w+_?(HOME|ROOT|DIR))$/;
/** Where other programs keep their sockets, which a read-only mount would leave open. */
const SOCKET_FOLDERS = ["/tmp", "/var/tmp", "/run"];

/** What neither an agent nor its code may read: the board's keys, and the logins with which the runner pushes. */
export function deniedPaths({ stateDir, env }: Computer): string[] {
  const home = env.HOME || homedir();
  const within = (folders: (string | undefined)[], names: string[]): string[] =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const paths = [
    stateDir,
    ...within([home], CREDENTIALS),
    ...within([join(home, ".config"), env.XDG_CONFIG_HOME], ["gh", "git/credentials"]),
    ...within([join(home, ".local/share"), env.XDG_DATA_HOME], ["keyrings"]),
    ...within([env.GH_CONFIG_DIR, env.GNUPGHOME], ["."]),
    ...loginFiles(env),
  ];
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}

function plainEnvironment(env: Environment): Environment {
  const secrets = secretNames(env);
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => PLAIN_VARIABLE.test(name) && !secrets.includes(name)),
  );
}

const isWithin = (path: string, folders: string[]): boolean => folders.some((folder) => path.startsWith(`${folder}/`));

/** The socket files that programs have open, wherever they keep them. See proc_net(5). */
function openSockets(): string[] {
  const named = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*$/gm) ?? [];
  return [...new Set(named)].flatMap((path) => {
    try {
      return statSync(path).isSocket() ? realpathSync(path) : [];
    } catch {
      // What this user cannot reach, the check cannot either.
      return [];
    }
  });
}

function bubblewrap({ path, repository }: Worktree, denied: string[], env: Environment): string[] {
  const emptied = SOCKET_FOLDERS.filter((folder) => existsSync(folder));
  const shown = [...(env.PATH ?? "").split(delimiter).filter((tool) => isWithin(tool, emptied)), repository.root];
  const sockets = openSockets().filter(
    (socket) => !isWithin(socket, [path, ...denied]) && (!isWithin(socket, emptied) || isWithin(socket, shown)),
  );
  return [
    ...["bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...emptied.flatMap((folder) => ["--tmpfs", folder]),
    ...shown.flatMap((folder) => ["--ro-bind-try", folder, folder]),
    ...["--bind", path, path, "--ro-bind-try", join(path, ".git"), join(path, ".git")],
    ...[...sockets, ...denied].flatMap((hidden) =>
      statSync(hidden, { throwIfNoEntry: false })?.isDirectory()
        ? ["--tmpfs", hidden]
        : ["--ro-bind", "/dev/null", hidden],
    ),
    ...["--setenv", "TMPDIR", "/tmp", "--chdir", path, "--"],
  ];
}

function seatbelt({ path }: Worktree, denied: string[], scratch: string): string[] {
  const under = (paths: string[]): string => paths.map((one) => `(subpath ${JSON.stringify(one)})`).join(" ");
  const profile = `(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send) (deny lsopen)
    (deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
    (allow file-write* ${under([path, scratch, "/dev"])}) (deny file-write* ${under([join(path, ".git")])})
    (deny file-read* file-write* ${under(denied)})`;
  return ["/usr/bin/sandbox-exec", "-p", profile];
}

/** Runs code that an agent wrote: with no network and no secrets, and able to write only its worktree. */
export async function runCheck(
  command: string,
  worktree: Worktree,
  computer: Computer,
  options: Pick<ExecOptions, "signal" | "onSpawn"> & Required<Pick<ExecOptions, "onText">>,
): Promise<CheckResult> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "openmates-check-")));
  try {
    const env = { ...plainEnvironment(computer.env), TMPDIR: scratch, CI: "1" };
    const denied = deniedPaths(computer);
    const [program = "", ...confined] =
      process.platform === "darwin" ? seatbelt(worktree, denied, scratch) : bubblewrap(worktree, denied, env);
    const inSandbox = (script: string) =>
      exec(program, [...confined, "/bin/sh", "-c", script], { ...options, cwd: worktree.path, env, timeoutMs: 0 });
    const { ok, tail } = await inSandbox(command);
    // A sandbox that cannot start is no fault in the agent's work.
    if (!ok && !(await inSandbox("true")).ok) {
      fail(
        "NOT_CONFIGURED",
        `The check runs only in a sandbox, and that did not start. On Linux, install bubblewrap. ${tail}`,
      );
    }
    return { command, passed: ok, output: tail };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
