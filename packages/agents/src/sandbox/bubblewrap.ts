import { readFileSync, statSync } from "node:fs";
import { isInside, outermost, realPaths } from "./paths.ts";
import type { SandboxPolicy } from "./policy.ts";
import { visibleDenied } from "./view.ts";

/** Where other programs keep their sockets, which a read-only mount would leave open. */
const SOCKET_FOLDERS = ["/tmp", "/var/tmp", "/run"];

/** The socket files that programs have open, wherever they keep them. See proc_net(5). */
function openSockets(): string[] {
  const named = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*$/gm) ?? [];
  return realPaths(named).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}

/** The sandbox on Linux. */
export function bubblewrap({ folder, view, writable, frozen, sockets, network }: SandboxPolicy): string[] {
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
