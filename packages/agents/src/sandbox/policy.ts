import type { Ports } from "./ports.ts";
import type { Visibility } from "./view.ts";

/** What a program may reach. It can write only what is named here, and temporary files. */
export interface SandboxPolicy {
  /** Where it starts. */
  folder: string;
  /** On Linux it sees only this of the temporary folders too. */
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
