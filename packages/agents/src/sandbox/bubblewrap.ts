import { readFileSync, statSync } from "node:fs";
import { isInside, outermost, realPaths } from "./paths.ts";
import type { Ports } from "./ports.ts";
import { type Visibility, visibleDenied } from "./view.ts";

/** What a program may reach. It can write only what is named here. */
export interface SandboxPolicy {
  /** Where it starts. */
  folder: string;
  /** Of the temporary folders too, it sees only what this shows. */
  view: Visibility;
  writable: string[];
  /** Parts of those that it cannot write after all. */
  frozen: string[];
  /** Those that it may connect to. */
  sockets: string[];
  network: boolean;
  /** Open even with no network. On Linux that takes a `Tunnel`. */
  ports?: Ports;
}

export const SANDBOX_PROGRAM = process.platform === "darwin" ? "/usr/bin/sandbox-exec" : "bwrap";

/** Where other programs keep their sockets, which a read-only mount would leave open. */
const SOCKET_FOLDERS = ["/tmp", "/var/tmp", "/run"];

/** The socket files that programs have open, wherever they keep them. See proc_net(5). */
function openSockets(): string[] {
  const named = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*$/gm) ?? [];
  return realPaths(named).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}

function bubblewrap({ folder, view, writable, frozen, sockets, network }: SandboxPolicy): string[] {
  const emptied = outermost([...realPaths(SOCKET_FOLDERS), ...view.hidden]);
  const isEmptied = (path: string): boolean => isInside(path, ...emptied) && !emptied.includes(path);
  const resolver = network ? realPaths(["/etc/resolv.conf"]) : [];
  const shown = outermost([...view.shown, ...resolver].filter(isEmptied));
  const isMissing = (path: string): boolean => isEmptied(path) && !isInside(path, ...shown);
  const links = new Map(view.links.filter(({ path }) => isMissing(path)).map(({ path, target }) => [path, target]));
  const others = openSockets().filter((socket) => !sockets.includes(socket) && !isInside(socket, folder));
  const masked = outermost(realPaths([...others, ...visibleDenied(view)])).filter((path) => !isMissing(path));
  const bind = (how: string, paths: string[]): string[] => paths.flatMap((path) => [how, path, path]);
  return [
    ...["--unshare-all", ...(network ? ["--share-net"] : [])],
    ...["--cap-drop", "ALL", "--die-with-parent", "--new-session"],
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...emptied.flatMap((path) => ["--tmpfs", path]),
    ...view.hidden.flatMap((path) => ["--dir", path]),
    ...[...links].flatMap(([path, target]) => ["--symlink", target, path]),
    ...bind("--ro-bind-try", shown),
    ...bind("--bind-try", realPaths(writable)),
    ...bind("--ro-bind-try", realPaths(frozen)),
    // A file reads as empty, which tools take better than a refusal.
    ...masked.flatMap((path) =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path],
    ),
    ...["--setenv", "TMPDIR", "/tmp", "--chdir", folder, "--"],
  ];
}

/** Of two rules that match, the later one holds. */
export function seatbelt(policy: SandboxPolicy, scratch: string): string[] {
  const { view, writable, frozen, sockets, network, ports } = policy;
  const loopback = (end: string, open: number[]): string[] => open.map((port) => `(${end} ip "localhost:${port}")`);
  const each = (filter: string, paths: string[]): string[] =>
    paths.map((path) => `(${filter} ${JSON.stringify(path)})`);
  const rule = (action: string, filters: string[]): string =>
    filters.length > 0 ? `(${action} ${filters.join(" ")})` : "";
  const reachable = ["(remote ip)", ...each("literal", ["/private/var/run/mDNSResponder", ...sockets])];
  const profile = `(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send) (deny lsopen)
    (deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
    ${rule("deny file-read*", each("subpath", view.hidden))}
    ${rule("allow file-read*", each("subpath", outermost([...view.shown, scratch])))}
    (allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))
    ${rule("allow network-outbound", network ? reachable : loopback("remote", ports ? [...ports.reach, ports.own] : []))}
    ${rule("allow network-bind network-inbound", loopback("local", ports ? [ports.own] : []))}
    ${rule("allow file-write*", each("subpath", [...realPaths([...writable, scratch]), "/dev"]))}
    ${rule("deny file-write*", each("subpath", frozen))}
    ${rule("deny file-read* file-write*", each("subpath", view.denied))}`;
  return ["-p", profile, "/usr/bin/env", `TMPDIR=${scratch}`];
}

/**
 * The arguments of `SANDBOX_PROGRAM` that run `command` under the policy.
 * @param scratch - A private folder. It is the program's temporary one where the system cannot make it another.
 */
export function sandboxArguments(command: string[], policy: SandboxPolicy, scratch: string): string[] {
  return [...(process.platform === "darwin" ? seatbelt(policy, scratch) : bubblewrap(policy)), ...command];
}
