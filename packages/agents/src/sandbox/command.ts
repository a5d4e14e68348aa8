import { bubblewrap } from "./bubblewrap.ts";
import type { SandboxPolicy } from "./policy.ts";
import { portsInUse, seatbelt } from "./seatbelt.ts";

export const SANDBOX_PROGRAM = process.platform === "darwin" ? "/usr/bin/sandbox-exec" : "bwrap";

/**
 * The arguments of `SANDBOX_PROGRAM` that run `command` under the policy.
 * @param scratch - A private folder. It is the program's temporary one where the system cannot make it another.
 */
export function sandboxArguments(command: string[], policy: SandboxPolicy, scratch: string): string[] {
  if (process.platform !== "darwin") return [...bubblewrap(policy), ...command];
  return [...seatbelt(policy, scratch, policy.ports && !policy.network ? portsInUse() : undefined), ...command];
}
