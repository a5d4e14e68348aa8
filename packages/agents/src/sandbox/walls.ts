import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { Environment } from "../drivers/driver.ts";
import { homeOf } from "../drivers/environment.ts";
import { isInside, realPaths } from "./paths.ts";

/** What a program may reach. It can read whatever is not denied, and write only what is named here. */
export interface Walls {
  /** Where it starts. */
  folder: string;
  writable: string[];
  /** Parts of those that it cannot write after all. */
  frozen: string[];
  /** What it needs from the temporary folders, which it otherwise sees empty. */
  needed: string[];
  denied: string[];
  network: boolean;
}

export const SANDBOX_PROGRAM = process.platform === "darwin" ? "/usr/bin/sandbox-exec" : "bwrap";

/** Where other programs keep their sockets, which a read-only mount would leave open. */
const SOCKET_FOLDERS = ["/tmp", "/var/tmp", "/run"];

/** The socket files that programs have open, wherever they keep them. See proc_net(5). */
function openSockets(): string[] {
  const named = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*$/gm) ?? [];
  return realPaths(named).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}

function bubblewrap({ folder, writable, frozen, needed, denied, network }: Walls, env: Environment): string[] {
  const emptied = SOCKET_FOLDERS.filter((path) => existsSync(path));
  // The programs in node_modules/.bin are links to its neighbours.
  const tools = (env.PATH ?? "").split(delimiter).map((path) => (basename(path) === ".bin" ? dirname(path) : path));
  const resolver = network ? realPaths(["/etc/resolv.conf"]) : [];
  const shown = [...tools, homeOf(env), ...resolver, ...needed, folder].filter(
    (path) => isInside(path, ...emptied) && !emptied.includes(join(path, ".")),
  );
  const sockets = openSockets().filter(
    (socket) =>
      !needed.includes(socket) &&
      !isInside(socket, folder, ...denied) &&
      (!isInside(socket, ...emptied) || isInside(socket, ...shown, ...writable)),
  );
  const bind = (how: string, paths: string[]): string[] => paths.flatMap((path) => [how, path, path]);
  return [
    ...[
      "--unshare-all",
      ...(network ? ["--share-net"] : []),
      "--cap-drop",
      "ALL",
      "--die-with-parent",
      "--new-session",
    ],
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...emptied.flatMap((path) => ["--tmpfs", path]),
    ...bind("--ro-bind-try", shown),
    ...bind("--bind-try", writable),
    ...bind("--ro-bind-try", frozen),
    // A file reads as empty, which tools take better than a refusal.
    ...realPaths([...sockets, ...denied]).flatMap((path) =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path],
    ),
    ...["--setenv", "TMPDIR", "/tmp", "--chdir", folder, "--"],
  ];
}

function seatbelt({ writable, frozen, needed, denied, network }: Walls, scratch: string): string[] {
  const each = (filter: string, paths: string[]): string[] =>
    paths.map((path) => `(${filter} ${JSON.stringify(path)})`);
  const rule = (action: string, filters: string[]): string =>
    filters.length > 0 ? `(${action} ${filters.join(" ")})` : "";
  const reachable = ["(remote ip)", ...each("literal", ["/private/var/run/mDNSResponder", ...realPaths(needed)])];
  const profile = `(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send) (deny lsopen)
    (deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
    ${rule("allow network-outbound", network ? reachable : [])}
    ${rule("allow file-write*", each("subpath", [...realPaths([...writable, scratch]), "/dev"]))}
    ${rule("deny file-write*", each("subpath", frozen))}
    ${rule("deny file-read* file-write*", each("subpath", denied))}`;
  return ["-p", profile, "/usr/bin/env", `TMPDIR=${scratch}`];
}

/**
 * The arguments of `SANDBOX_PROGRAM` that run `command` within the walls.
 * @param scratch - A private folder. It is the program's temporary one where the system cannot make it another.
 */
export function sandboxArguments(command: string[], walls: Walls, env: Environment, scratch: string): string[] {
  return [...(process.platform === "darwin" ? seatbelt(walls, scratch) : bubblewrap(walls, env)), ...command];
}
