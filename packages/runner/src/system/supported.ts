import { type Advice, fail } from "@openmates/sdk";

/** Runs need a sandbox, process groups and `/bin/sh`. */
export function requireSupportedSystem(advice?: Advice): void {
  if (process.platform !== "win32") return;
  const remedy = "On Windows, install openmates inside WSL 2 (`wsl --install`) and run it there.";
  fail("NOT_CONFIGURED", `Agents work unattended only on Linux and macOS. ${remedy}`, advice);
}
