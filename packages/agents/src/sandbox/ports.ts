import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Tunnel } from "./tunnel.ts";

/** The loopback ports of a run. */
export interface Ports {
  /** This computer's ports that its commands may connect to. */
  reach: number[];
  /** The port that is theirs to listen on. They find it in `OPENMATES_PORT`. */
  own: number;
  /** Lets this computer connect to `own`. */
  expose?: boolean;
}

export interface FreePort {
  port: number;
  release(): void;
}

/** The system would offer these again for as long as nothing listens on them. */
const handedOut = new Set<number>();

/** A loopback port that nothing listens on, and that this process gives to nobody else until it is released. */
export async function freePort(avoid: number[] = [], preferred = 0): Promise<FreePort> {
  const probe = createServer().listen(preferred, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if (preferred) return freePort(avoid);
    throw error;
  }
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  if (handedOut.has(port) || avoid.includes(port)) return freePort(avoid);
  handedOut.add(port);
  return { port, release: () => void handedOut.delete(port) };
}

export const portVariables = (ports: Ports | undefined): Record<string, string> =>
  ports ? { OPENMATES_PORT: String(ports.own) } : {};

/** Undefined if there is nothing to carry, or if sandboxes share this computer's loopback, as on macOS. */
export async function openTunnel(ports: Ports | undefined): Promise<Tunnel | undefined> {
  if (process.platform !== "linux" || !ports || (ports.reach.length === 0 && !ports.expose)) return undefined;
  return (await import("./tunnel.ts")).Tunnel.open(ports);
}
