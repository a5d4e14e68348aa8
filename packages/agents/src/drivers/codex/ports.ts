import * as z from "zod/mini";
import type { Tunnel } from "../../sandbox/tunnel.ts";
import type { AppServer } from "./app-server.ts";

/** Codex lets a command open no port at all, unless it is behind its proxy. Then it has a loopback of its own. */
const PROXY_FEATURE = "network_proxy";
const Features = z.object({ data: z.array(z.object({ name: z.string(), enabled: z.boolean() })) });

/** A thread's own features replace these, but only these show whether Codex lets the proxy be turned on. */
export const PROXY_ARGUMENTS: string[] = ["-c", `features.${PROXY_FEATURE}=true`];

/** The hook runs once for each command, and not again in the shells that the command starts. */
const PREAMBLE = "unset BASH_ENV ZDOTDIR\nexport NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1\n";

/** What a thread's settings need so that its commands have the tunnel's ports. Call `requireProxy` first. */
export function openedBy(tunnel: Tunnel) {
  const hook = tunnel.folder.write(".zshenv", `${PREAMBLE}${tunnel.script}`);
  return {
    features: { [PROXY_FEATURE]: true },
    filesystem: { [tunnel.folder.path]: "read", [tunnel.pipes]: "write" },
    network: { enabled: true },
    variables: { BASH_ENV: hook, ZDOTDIR: tunnel.folder.path },
  };
}

/** Without the proxy, as where an administrator has turned it off, those settings open the whole network. */
export async function requireProxy(server: AppServer): Promise<void> {
  const { data } = await server.read("experimentalFeature/list", { limit: 1000 }, Features);
  if (data.some(({ name, enabled }) => name === PROXY_FEATURE && enabled)) return;
  throw server.program.failed(
    `it cannot open single ports without its ${PROXY_FEATURE} feature. Update it, or let runs reach no port.`,
  );
}
