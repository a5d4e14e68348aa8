// The sandbox on macOS. "The sandbox on macOS" in docs/runner.md gives the reasons for its shape.

import { spawnSync } from "node:child_process";
import { basename, dirname } from "node:path";
import { words } from "./credentials.ts";
import { outermost, realPaths } from "./paths.ts";
import type { SandboxPolicy } from "./policy.ts";

/** The keychain, the clipboard and those that start programs are left out. */
const SERVICES = words(`
  bsd.dirhelper coreservices.launchservicesd fonts FontObjectsServer logd lsd.mapdb PowerManagement.control
  system.logger system.notification_center system.opendirectoryd.libinfo system.opendirectoryd.membership`);
/** They find hosts and proxies, and check certificates. */
const NETWORK_SERVICES = words("SystemConfiguration.configd SystemConfiguration.DNSConfiguration trustd.agent");

/** `kern.procargs2` is left out, since it gives other processes' variables. */
const SYSCTL_PREFIXES = words(`
  hw. machdep. net.routetable. vm.loadavg sysctl.proc_ security.mac.lockdown_mode_state kern.argmax kern.bootargs
  kern.hostname kern.max kern.ngroups kern.os kern.proc. kern.secure_kernel kern.tcsm_ kern.usrstack64 kern.version
  kern.willshutdown`);

const DEVICES = words("null zero random urandom tty ptmx dtracehelper stdout stderr").map((name) => `/dev/${name}`);
const TERMINALS = '(regex "^/dev/ttys[0-9]+")';

const SHARED_TMP = "/private/tmp";
const USER_TMP = "/private/var/folders/[^/]+/[^/]+/T";
/** They hold other runs' prompts, sockets and output. Ours lie wherever each process's `TMPDIR` leads. */
const RUNS_TEMPORARY_FOLDERS = [
  `/openmates-${"[0-9a-f]".repeat(12)}(/|$)`,
  `^(${SHARED_TMP}|${USER_TMP})/claude-[0-9]+(/|$)`,
];
/** Programs outside the sandbox trust the sockets and scripts that they keep there. */
const OTHERS_IN_TMP = `^${SHARED_TMP}/(com[.]apple[.]|tmux-|ssh-|claude|codex)`;

const each = (filter: string, values: string[]): string[] =>
  values.map((value) => `(${filter} ${JSON.stringify(value)})`);

/** With no filter a rule would match everything. */
const rule = (action: string, filters: string[]): string[] =>
  filters.length > 0 ? [`(${action} ${filters.join(" ")})`] : [];

const services = (names: string[]): string[] =>
  rule(
    "allow mach-lookup",
    names.map((name) => `(global-name "com.apple.${name}")`),
  );

const foldersAbove = (path: string): string[] =>
  path === dirname(path) ? [] : [dirname(path), ...foldersAbove(dirname(path))];

const PROCESS_RULES = [
  "(allow process-exec process-fork pseudo-tty ipc-posix-shm ipc-posix-sem iokit-get-properties user-preference-read)",
  "(allow process-info* (target same-sandbox))",
  "(allow signal (target same-sandbox))",
  "(allow mach-priv-task-port (target same-sandbox))",
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  "(allow system-socket (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
  '(allow sysctl-write (sysctl-name "kern.tcsm_enable"))',
];

function fileRules({ view, writable, frozen }: SandboxPolicy, scratch: string): string[] {
  const ownTmp = [...each("subpath", [scratch]), ...each("regex", [`^${USER_TMP}/${basename(scratch)}(/|$)`])];
  const others = [...each("subpath", view.hidden), ...each("regex", RUNS_TEMPORARY_FOLDERS)];
  const shown = each("subpath", outermost(view.shown));
  const kept = [...new Set([...frozen, ...realPaths(frozen)])];
  const pinned = new Set([...view.hidden, ...outermost(view.shown), ...view.denied, ...kept].flatMap(foldersAbove));
  const ownTerminals = `(require-all ${TERMINALS} (extension "com.apple.sandbox.pty"))`;
  return [
    "(allow file-read*)",
    ...rule("deny file-read*", [...others, TERMINALS]),
    ...rule("allow file-read*", [...shown, ...ownTmp]),
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
    ...rule("allow file-write*", each("subpath", [SHARED_TMP])),
    ...rule("deny file-write*", [...others, ...shown, ...each("regex", [OTHERS_IN_TMP])]),
    ...rule("allow file-write*", [...each("subpath", realPaths(writable)), ...ownTmp]),
    ...rule("allow file-read* file-write*", [...each("literal", DEVICES), '(subpath "/dev/fd")', ownTerminals]),
    ...rule("allow file-ioctl", [...each("literal", DEVICES), TERMINALS]),
    ...rule("deny file-write*", each("subpath", kept)),
    ...rule("deny file-read* file-write*", each("subpath", view.denied)),
    // Rules go by path, so moving a folder would take what is in it out from under them.
    ...rule("deny file-write-unlink", each("literal", [...pinned])),
  ];
}

function networkRules(policy: SandboxPolicy, scratch: string, inUse: number[] | undefined): string[] {
  const { folder, sockets, network, ports } = policy;
  const own = each("subpath", realPaths([folder, scratch]));
  const loopback = (open: (number | "*")[]): string[] => open.map((port) => `(remote ip "localhost:${port}")`);
  const named = ports ? [...ports.reach, ports.own] : [];
  return [
    ...rule(
      "allow network-bind network-inbound",
      own.map((path) => `(local unix-socket ${path})`),
    ),
    ...rule(
      "allow network-outbound",
      [...own, ...each("subpath", sockets)].map((path) => `(remote unix-socket ${path})`),
    ),
    // `localhost` would not match a socket that serves both IPv4 and IPv6.
    ...(network || ports ? ['(allow network-bind network-inbound (local ip "*:*"))'] : []),
    ...(network
      ? [
          '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
          ...services(NETWORK_SERVICES),
        ]
      : [
          // The loopback is this computer's, so a test reaches its own servers by all ports that were free.
          ...rule("allow network-outbound", loopback(inUse ? ["*"] : named)),
          ...rule("deny network-outbound", loopback(inUse?.filter((port) => !named.includes(port)) ?? [])),
        ]),
  ];
}

/** The ports that wait for a peer in what `netstat -an` prints. Undefined if it lists no socket of the internet's. */
export function parsePorts(listing: string): number[] | undefined {
  if (!/^tcp/m.test(listing)) return undefined;
  const waiting = listing.matchAll(/^(?:tcp|udp)\d* +\d+ +\d+ +\S+\.(\d+) +\*\.\*/gm);
  return [...new Set([...waiting].map(([, port]) => Number(port)))];
}

export function portsInUse(): number[] | undefined {
  const { status, stdout } = spawnSync("/usr/sbin/netstat", ["-an"], { encoding: "utf8", maxBuffer: 64 << 20 });
  return status === 0 ? parsePorts(stdout) : undefined;
}

/**
 * Of two rules that match, the later one holds.
 * @param inUse - This computer's open ports. Without them, only the named ports can be reached.
 */
export function seatbelt(policy: SandboxPolicy, scratch: string, inUse?: number[]): string[] {
  const profile = [
    "(version 1)",
    "(deny default)",
    ...PROCESS_RULES,
    ...rule("allow sysctl-read", each("sysctl-name-prefix", SYSCTL_PREFIXES)),
    ...services(SERVICES),
    ...fileRules(policy, scratch),
    ...networkRules(policy, scratch, inUse),
  ];
  const variables = [
    `TMPDIR=${scratch}`,
    // Apple's tools, such as mktemp, ask the system for the user's temporary folder. This makes it a subfolder.
    `DIRHELPER_USER_DIR_SUFFIX=${basename(scratch)}`,
    // Java would reach 127.0.0.1 by an IPv6 address that no rule can name.
    ...(policy.ports && !policy.network ? ["JAVA_TOOL_OPTIONS=-Djava.net.preferIPv4Stack=true"] : []),
  ];
  return ["-p", profile.join("\n"), "/usr/bin/env", ...variables];
}
